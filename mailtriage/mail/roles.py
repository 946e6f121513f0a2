"""What a folder is for, guessed from its name in many languages."""

import unicodedata
from collections.abc import Iterable, Mapping
from enum import StrEnum


class Role(StrEnum):
    """In order of precedence, for a Gmail message with several labels."""

    DRAFTS = "drafts"
    CHATS = "chats"
    SENT = "sent"
    JUNK = "junk"
    TRASH = "trash"
    MAIL = "mail"


_NAMES = {
    Role.JUNK: """junk, spam, bulk, bulk mail, junk mail, junk email, junk e-mail, junk-e-mail,
        spamverdacht, unerwünscht, courrier indésirable, indésirables, pourriel, pourriels,
        correo no deseado, no deseado, posta indesiderata, indesiderata, lixo eletrônico,
        lixo eletrónico, ongewenste e-mail, ongewenst, skräppost, uønsket post, søppelpost,
        roskaposti, wiadomości-śmieci, nevyžádaná pošta, levélszemét, gereksiz, спам,
        нежелательная почта, ανεπιθύμητα, 垃圾邮件, 垃圾郵件, 迷惑メール, 스팸, 스팸함""",
    Role.SENT: """sent, sent mail, sent-mail, sent items, sent messages, outbox, unsent messages,
        gesendet, gesendete elemente, gesendete objekte, gesendete nachrichten, envoyés, envoyé,
        éléments envoyés, messages envoyés, enviados, enviado, enviadas, elementos enviados,
        itens enviados, e-mails enviados, posta inviata, inviata, inviati, verzonden,
        verzonden items, verzonden berichten, skickat, skickade, sendt, lähetetyt, wysłane,
        elementy wysłane, odeslané, odeslaná pošta, elküldött, gönderilmiş öğeler, отправленные,
        надіслані, απεσταλμένα, 已发送, 已发邮件, 已发送邮件, 寄件備份, 送信済み, 送信済みメール,
        送信済みアイテム, 보낸편지함, 보낸 편지함""",
    Role.DRAFTS: """drafts, draft, templates, entwürfe, entwurf, brouillons, brouillon, borradores,
        borrador, bozze, rascunhos, concepten, utkast, kladder, luonnokset, wersje robocze,
        kopie robocze, koncepty, piszkozatok, taslaklar, черновики, чернетки, πρόχειρα, 草稿,
        草稿箱, 下書き, 임시보관함""",
    Role.TRASH: """trash, bin, deleted, deleted items, deleted messages, papierkorb,
        gelöschte elemente, gelöschte objekte, gelöscht, corbeille, éléments supprimés, papelera,
        elementos eliminados, cestino, posta eliminata, lixeira, lixo, itens excluídos, prullenbak,
        verwijderde items, papperskorgen, papperskorg, papirkurv, roskakori, kosz, koš, kuka,
        çöp kutusu, корзина, удаленные, удалённые, кошик, 已删除, 已删除邮件, 垃圾桶, ゴミ箱,
        削除済みアイテム, 휴지통""",
    Role.CHATS: "chats, chat, tchats, conversation history, czaty, чаты, чат, 聊天, チャット, 채팅",
}
_ROLES = {name.strip(): role for role, names in _NAMES.items() for name in names.split(",")}


def fold(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold().strip()


def role_of(folders: Iterable[str], overrides: Mapping[str, Role]) -> Role:
    """The role of a message that is in all these folders. Keys of `overrides` are folded."""
    roles = set()
    for folder in map(fold, folders):
        last = folder.rpartition("/")[2]
        roles.add(overrides.get(folder) or overrides.get(last) or _ROLES.get(last, Role.MAIL))
    return next((role for role in Role if role in roles), Role.MAIL)


def is_inbox(name: str) -> bool:
    """Whether one level of a folder's name means the inbox."""
    return fold(name) == "inbox"


def is_view(folder: str) -> bool:
    """Whether it only shows mail that is filed elsewhere, as All Mail does."""
    return fold(folder).rpartition("/")[2] == "all mail"
