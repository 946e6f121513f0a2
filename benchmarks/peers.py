"""Keys needed by other methods. Labelled messages count as right, as they do for us."""

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.svm import LinearSVC

from benchmarks import bogofilter
from benchmarks.bench import Bench, show
from benchmarks.keys import corpus_for, measure, show_keys
from mailtriage.evaluate.simulation import Trial
from mailtriage.learn.sampling import Method, Sampler
from mailtriage.mail.message import Message

RUNS = 3


def run(bench: Bench) -> None:
    for name in bench.names:
        corpus = corpus_for(bench, name, "peers")
        for method, keys in ((Method.LITERAL, 800), (Method.EXACT, 300)):
            trial = Trial("bayes", Sampler(method), keys, every=5, whole=True)
            measure(f"{name}, Bayes, {method}", corpus, trial)
        _tfidf(bench, name)
        _bogofilter(bench, name)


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
