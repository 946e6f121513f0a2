"""Keys needed by other methods. Labelled messages count as right, as they do for us."""

from contextlib import closing

import numpy as np
from scipy.sparse import csr_array
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.svm import LinearSVC

from benchmarks import bogofilter
from benchmarks.bench import Bench, show
from benchmarks.keys import corpus_for, measure, show_keys
from benchmarks.young import halves
from mailtriage.evaluate.corpus import Corpus
from mailtriage.evaluate.simulation import Trial, pools
from mailtriage.evaluate.weak_filing import weakly_filed
from mailtriage.index.database import Index
from mailtriage.learn.bayes import Bayes, BayesFilter
from mailtriage.learn.features import WORD_WIDTH
from mailtriage.learn.learner import Example
from mailtriage.learn.sampling import Method, Sampler
from mailtriage.learn.verdict import leans_spam
from mailtriage.learn.work import finish
from mailtriage.mail.message import Message

RUNS = 3
BAYES_RUNS = 5


def run(bench: Bench) -> None:
    for name in bench.names:
        corpus = corpus_for(bench, name, "peers")
        _bayes_with_filing(name, corpus)
        trial = Trial("bayes", Sampler(Method.LITERAL), 800, every=5, whole=True)
        measure(f"{name}, Bayes, literal", corpus, trial)
        _tfidf(bench, name)
        _bogofilter(bench, name)


def _bayes_with_filing(name: str, corpus: Corpus, keys: int = 320) -> None:
    """Exact uncertainty sampling. It first learns some of the filed mail, at some weight."""
    rows = np.concatenate(halves(corpus))
    spam, learner = corpus.spam[rows], Bayes()
    with closing(Index(corpus.setup.home)) as index:
        words = learner.encode(index.digests(rows.tolist()))
        filings = [
            np.isin(rows, weakly_filed(corpus, index, pool, 0.05, seed))
            for seed, pool in enumerate(pools(corpus, Trial(runs=BAYES_RUNS, whole=True)))
        ]
    columns = [np.append(head, body + WORD_WIDTH) for head, body in words]
    sizes = np.array([*map(len, columns)])
    shares = np.repeat(1 / sizes, sizes).astype(np.float32), np.concatenate(columns)
    matrix = csr_array((*shares, np.append(0, sizes.cumsum())), (len(rows), 2 * WORD_WIDTH))
    for taught, weight in ((0, 1.0), (100, 1.0), (100, 0.3), (1000, 0.1), (1000, 0.03)):
        errors = np.zeros((BAYES_RUNS, keys))
        for seed, junk in enumerate(filings):
            order = np.random.default_rng(seed).permutation(len(rows))
            filed = {str(at): Example(words[at], junk[at]) for at in order[:taught]}
            filter = BayesFilter(finish(learner.fit(filed, None)).counts * np.float32(weight), {})
            examples: dict[str, Example] = {}
            labelled: list[int] = []
            margins = matrix @ filter.weights.ravel()
            for key in range(keys):
                doubt = np.abs(margins) if taught or len(set(spam[labelled])) == 2 else order * 1.0
                doubt[labelled] = np.inf
                labelled.append(at := int(doubt.argmin()))
                examples[str(at)] = Example(words[at], spam[at])
                filter = finish(learner.fit(examples, filter))
                margins = matrix @ filter.weights.ravel()
                errors[seed, key] = np.delete(leans_spam(margins) != spam, labelled).sum()
        start = f"{taught} filed at weight {weight}" if taught else "no filing"
        shares_wrong = (errors.mean(axis=0) / len(rows)).tolist()
        show_keys(f"{name}, Bayes, exact, {start}", list(range(1, keys + 1)), shares_wrong)


def _tfidf(bench: Bench, name: str, keys: int = 600) -> None:
    spam = np.array([kind for kind, _ in bench.listing(name)])
    texts = (f"{m.sender} {m.subject} {m.body.text}" for m in map(Message, bench.messages(name)))
    vectors = TfidfVectorizer(sublinear_tf=True, min_df=2).fit_transform(texts)
    errors = np.zeros((RUNS, keys))
    for seed in range(RUNS):
        labelled: list[int] = []
        doubt = np.random.default_rng(seed).random(len(spam))
        for key in range(keys):
            doubt[labelled] = np.inf
            labelled.append(int(doubt.argmin()))
            called = np.full(len(spam), spam[labelled[0]])
            if len(set(spam[labelled])) == 2:
                model = LinearSVC().fit(vectors[labelled], spam[labelled])
                margins = vectors @ model.coef_[0] + model.intercept_[0]
                called, doubt = margins > 0, np.abs(margins)
            called[labelled] = spam[labelled]
            errors[seed, key] = (called != spam).mean()
    show_keys(f"{name}, TF-IDF SVM, exact", list(range(1, keys + 1)), errors.mean(axis=0).tolist())


def _bogofilter(bench: Bench, name: str, keys: int = 3200) -> None:
    listing = bench.listing(name)
    shuffled = [listing[at] for at in np.random.default_rng(0).permutation(len(listing))]
    folder = bench.empty(f"bogofilter-{name}")
    bogofilter.train(folder, shuffled[:keys])
    spam, files = zip(*shuffled[keys:], strict=True)
    wrong = bogofilter.fewest_errors(bogofilter.judge(folder, files)[0], np.array(spam))
    show(f"{name}, bogofilter, random, best cut-off", f"{wrong / len(listing):.3%} left at {keys}")
