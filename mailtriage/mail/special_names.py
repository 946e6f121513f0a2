"""What mail programs and providers call their special folders, with commas between the names.

Case, and the choice of space, hyphen, dot or underscore, do not matter. A name that people also
give to folders of their own is left out: Werbung (adverts), Modèles (patterns), Skice (sketches).
"""

JUNK = """junk, spam, spams, bulk, bulk mail, junk mail, junkmail, junk email, junk e-mail,
    spam mail, spambox, caughtspam, probably-spam, almost-certainly-spam,
    spamverdacht, unerwünscht, unerwünschte werbung, ongewenste e-mail, ongewenst,
    ongewenste mail, correo electrónico no deseado, uønsket e-mail,
    ongewenste berichten, courrier indésirable, courriers indésirables, indésirable, indésirables,
    pourriel, pourriels, correo no deseado, no deseado, mensaje no deseado, correo basura,
    correu brossa, correo lixo, zabor-posta, posta indesiderata, indesiderata, lixo eletrônico,
    lixo eletrónico, lixo electrónico, e-mail de lixo, e-mail nedorit, skräppost, uønsket post,
    uønsket e-post, uønsket mail, søppelpost, ruslpóstur, roskaposti, rämpspost, rämps, mēstules,
    brukalas, wiadomości-śmieci, niechciane, nevyžádaná pošta, nevyžádaná, nevyžiadaná pošta,
    levélszemét, kéretlen, neželjena pošta, neželena pošta, neželena sporočila, neželeno,
    të pavlerë, gereksiz, gereksiz e-posta, istenmeyen, istenmeyen e-posta, önemsiz e-posta,
    sothach, dramhaíl, thư rác, email sampah, спам, нежелательная почта, небажана пошта,
    нежелана поща, непожељно, ανεπιθύμητα, ανεπιθύμητο, ανεπιθύμητη αλληλογραφία, სპამი,
    דואר זבל, ספאם, الرسائل غير المرغوب فيها, غير المرغوب, الرسائل العشوائية, هرزنامه, جنک میل,
    स्पैम, स्पाम, எரிதம், สแปม, จดหมายขยะ, กล่องจดหมายขยะ, อีเมลขยะ, 垃圾邮件, 垃圾郵件, 垃圾電郵,
    垃圾信, 垃圾信件, 迷惑メール, 스팸, 스팸함, 스팸 편지함, 스팸메일함, 정크 메일"""

# With outboxes, which hold the person's own mail too.
SENT = """sent, sent mail, sentmail, sent items, sent messages, sent email, sentbox, outbox,
    out.mbx, unsent messages, gesendet, gesendete, gesendete elemente, gesendete objekte,
    gesendete nachrichten, postausgang, verzonden, verzonden items, verzonden berichten,
    postvak uit, gestuur, ferstjoerd, verschéckt, envoyés, envoyé, éléments envoyés,
    messages envoyés, boîte d'envoi, messages en attente, enviados, enviado, enviadas,
    elementos enviados, mensajes enviados, correo enviado, bandeja de salida, enviats,
    elements enviats, safata de sortida, bidalitakoak, bidaliak, itens enviados, e-mails enviados,
    mensagens enviadas, correio enviado, caixa de saída, posta inviata, inviata, inviati,
    elementi inviati, messaggi inviati, posta in uscita, trimise, mesaje trimise, elemente trimise,
    skickat, skickade, skickade objekt, skickade meddelanden, utkorgen, sendt, sendt post,
    sendt e-post, sendte elementer, sendte mails, udbakke, utboks, lähetetyt, lähetetyt viestit,
    lähtevät, saadetud, saadetud kirjad, nosūtītie, nosūtītās, nosūtītās ziņas, izsūtne, išsiųsti,
    išsiųsti laiškai, išsiųstieji, wysłane, elementy wysłane, wiadomości wysłane,
    skrzynka nadawcza, odeslané, odesláno, odeslaná pošta, pošta k odeslání, odoslané,
    odoslaná pošta, pošta na odoslanie, elküldött, elküldöttek, elküldve, elküldött elemek,
    elküldött levelek, elküldött üzenetek, küldöttek, postázandó üzenetek, kimenő levelek, poslano,
    poslato, poslana pošta, odlazna pošta, odhodna pošta, të dërguara, të dërguar, gönderilmiş,
    gönderilmiş öğeler, gönderilmiş postalar, gönderilenler, gönderilen, gönderilen öğeler,
    giden kutusu, göndərilənlər, danfonwyd, đã gửi, thư đã gửi, thư chờ gửi, terkirim,
    pesan terkirim, surat terkirim, item terkirim, kotak keluar, dihantar, naipadala,
    vilivyotumwa, отправленные, отправленные письма, исходящие, надіслані, відправлені, вихідні,
    адпраўленыя, изпратени, изпратени писма, изпратена поща, послато, послате, испратено,
    жіберілгендер, илгээсэн, απεσταλμένα, σταλθέντα, εξερχόμενα, ուղարկված, გაგზავნილი, נשלח,
    נשלחו, דואר יוצא, פריטים שנשלחו, المرسل, المرسلة, البريد المرسل, العناصر المرسلة,
    صندوق الصادر, ارسال شده, موارد ارسال شده, भेजा गया, भेजे गए, प्रेषित, पाठवलेले, প্রেরিত,
    அனுப்பிய அஞ்சல், அனுப்பியவை, ส่งแล้ว, ที่ส่งแล้ว, จดหมายที่ส่งแล้ว, กล่องขาออก, 已发送,
    已发邮件, 已发送邮件, 已发送消息, 发件箱, 寄件備份, 寄件匣, 已傳送, 送信済み, 送信済みメール,
    送信済みアイテム, 送信済みトレイ, 送信トレイ, 보낸편지함, 보낸 편지함, 보낸메일함"""

DRAFTS = """drafts, draft, draftbox, templates, entwürfe, entwurf, concepten, konsepten, brouillons,
    postponed, postponed-msgs,
    brouillon, borradores, borrador, esborranys, zirriborroak, bozze, rascunhos, ciorne,
    mesaje nefinalizate, utkast, kladder, kladd, drög, luonnokset, mustandid, melnraksti,
    juodraščiai, wersje robocze, kopie robocze, robocze, szkice, koncepty, rozepsané, piszkozatok,
    osnutki, nacrti, taslaklar, taslak, qaralamalar, drafftiau, dréachtaí, thư nháp, bản thảo,
    draf, mga draft, черновики, чернетки, чарнавікі, чернови, нацрти, πρόχειρα, προσχέδια,
    սևագրեր, მონახაზები, טיוטות, مسودات, المسودات, پیش‌نویس‌ها, ڈرافٹ, ड्राफ़्ट, मसुदा, খসড়া,
    வரைவுகள், ฉบับร่าง, กล่องจดหมายร่าง, 草稿, 草稿箱, 草稿匣, 下書き, 임시보관함, 임시 보관함"""

TRASH = """trash, bin, deleted, deleted items, deleted messages, deleted mail, wastebasket,
    recoverable items, papierkorb, gelöscht, gelöschte elemente, gelöschte objekte,
    gelöschte nachrichten, prullenbak, prullenmand, verwijderde items, jiskefet, corbeille,
    éléments supprimés, messages supprimés, papelera, elementos eliminados, elementos borrados,
    paperera, zakarrontzia, cestino, posta eliminata, elementi eliminati, lixeira, lixo,
    itens excluídos, itens eliminados, itens apagados, coș de gunoi, coş de gunoi, gunoi,
    articole șterse, elemente șterse, papperskorgen, papperskorg, borttaget, borttagna objekt,
    papirkurv, slettet, slettet post, slettede elementer, slettede beskeder, søppel, roskakori,
    poistetut, prügikast, kustutatud, atkritne, papīrgrozs, šiukšlinė, šiukšliadėžė, kosz,
    elementy usunięte, usunięte wiadomości, koš, odstraněná pošta, odstraněné položky, kôš,
    odpadkový kôš, vymazané správy, kuka, törölt, törölt elemek, törölt üzenetek, smeće, smeti,
    hedhurina, çöp, çöp kutusu, silinmiş öğeler, sbwriel, bosca bruscair, thùng rác, mục đã xóa,
    tong sampah, sampah, surat terhapus, pesan terhapus, item dipadam, корзина, удаленные,
    удалённые, кошик, смітник, сміття, видалені, сметніца, кошче, смеће, жойылғандар, хогийн сав,
    απορρίμματα, κάδος απορριμμάτων, διαγραμμένα, աղբարկղ, წაშლილი, אשפה, פריטים שנמחקו, المهملات,
    مهملات, سلة المهملات, العناصر المحذوفة, زباله‌دان, موارد حذف شده, ردی کی ٹوکری, रद्दी, ट्रैश,
    कचरा पेटी, ডাস্টবিন, குப்பை, ถังขยะ, รายการที่ลบ, 已删除, 已删除邮件, 废件箱, 废纸篓, 垃圾桶,
    已刪除項目, 刪除的郵件, ゴミ箱, ごみ箱, 削除済みアイテム, 휴지통, 지운 편지함"""

CHATS = """chats, chat, tchats, tous les chats, conversation history, czaty, csevegések, чаты, чат,
    聊天, チャット, 채팅"""

INBOX = """inbox, posteingang, postvak in, boîte de réception, courrier entrant, bandeja de entrada,
    recibidos, entrada, safata d'entrada, sarrera ontzia, caixa de entrada, a receber,
    posta in arrivo, primite, mesaje primite, inkorg, inkorgen, indbakke, innboks, innhólf,
    saapuneet, postilaatikko, saabuvad, iesūtne, ienākošās, gauti laiškai, odebrane,
    skrzynka odbiorcza, doručené, doručená pošta, příchozí pošta, beérkezett üzenetek,
    beérkező levelek, érkezettek, pristigla pošta, primljena pošta, prejeto, gelen, gelen kutusu,
    gələnlər, mewnflwch, hộp thư, hộp thư đến, kotak masuk, peti masuk, входящие, вхідні,
    атрыманыя, входящи, входяща поща, примљене, долазно, примени, εισερχόμενα, მიღებული,
    דואר נכנס, תיבת דואר נכנס, الوارد, البريد الوارد, صندوق الوارد, صندوق ورودی, इनबॉक्स,
    กล่องขาเข้า, 收件箱, 收件匣, 受信箱, 受信トレイ, 받은편지함, 받은 편지함"""

# Without "Todos" and "Wszystkie", which are views only under [Gmail]. Proton Bridge has "Starred".
VIEWS = """all mail, starred, alle nachrichten, alle e-mails, alle e-mail, alle berichten,
    tous les messages, tutti i messaggi, todos os e-mails, todos os emails, todo o correio,
    toate mesajele, alle mails, all e-post, kaikki viestit, viss pasts, visi laiškai,
    všechny zprávy, všechna pošta, všetky správy, összes levél, sva pošta, vsa pošta, tüm postalar,
    tất cả thư, semua surat, semua email, вся почта, уся пошта, цялата поща, сва пошта,
    όλη η αλληλογραφία, όλα τα μηνύματα, כל הדואר, كل البريد, 所有邮件, 所有郵件, すべてのメール,
    전체보관함, 전체 편지함"""

# Where people put the good mail that they find in Junk, often right beneath it.
NOT_JUNK = """ham, not spam, notspam, no spam, nospam, non-spam, not junk, false positive,
    false positives, learn ham, kein spam"""

# Special as they stand, but with a year or a remark they are a topic: "Draft 2024", "Bulk (rice)".
EVERYDAY_WORDS = "bin, bulk, chat, draft, kuka, templates, lixo, postponed"

# A label in a Takeout.
UNREAD = """unread, ungelesen, non lus, non lu, no leídos, no leído, da leggere, non letti,
    ongelezen, não lida, não lidas, nieprzeczytane, nepřečtené, olästa, ulæst, ulest, lukematon,
    okunmamış, непрочитанные, 未読, 未读, 未讀取, 읽지 않음"""
