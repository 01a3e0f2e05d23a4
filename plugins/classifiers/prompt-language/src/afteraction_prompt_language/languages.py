"""What is known of languages beside the model: their codes, how common they are, and their everyday words."""

# The model's labels are Wikipedia's. Those left out here are ISO 639-3 already.
_CODES = """
af:afr als:gsw am:amh an:arg ar:ara as:asm av:ava az:aze ba:bak be:bel bg:bul bh:bho bn:ben bo:bod br:bre bs:bos ca:cat
ce:che co:cos cs:ces cv:chv cy:cym da:dan de:deu dv:div el:ell eml:egl en:eng eo:epo es:spa et:est eu:eus fa:pes fi:fin
fr:fra fy:fry ga:gle gd:gla gl:glg gn:grn gu:guj gv:glv he:heb hi:hin hr:hrv ht:hat hu:hun hy:hye ia:ina id:ind ie:ile
io:ido is:isl it:ita ja:jpn jv:jav ka:kat kk:kaz km:khm kn:kan ko:kor ku:kur kv:kom kw:cor ky:kir la:lat lb:ltz li:lim
lo:lao lt:lit lv:lav mg:mlg mk:mkd ml:mal mn:mon mr:mar ms:msa mt:mlt my:mya nah:nci ne:nep nl:nld nn:nno no:nob oc:oci
or:ori os:oss pa:pan pl:pol ps:pus pt:por qu:que rm:roh ro:ron ru:rus sa:san sc:srd sd:snd sh:hbs si:sin sk:slk sl:slv
so:som sq:sqi sr:srp su:sun sv:swe sw:swa ta:tam te:tel tg:tgk th:tha tk:tuk tl:tgl tr:tur tt:tat ug:uig uk:ukr ur:urd
uz:uzb vi:vie vo:vol wa:wln yi:yid yo:yor zh:cmn
"""
ISO_639_3 = {pair.split(":")[0]: pair.split(":")[1] for pair in _CODES.split()}

# How likely each is among developers, before any text is seen, relative to what the model learnt from.
_PRIORS = {
    2.0: "eng rus",
    1.0: "spa por fra deu jpn kor cmn ita pol ukr tur nld vie ind ara hin tha",
    0.3: "ces swe dan nob fin ron hun ell heb pes ben urd tam cat slk bul",
}
PRIOR = {language: prior for prior, languages in _PRIORS.items() for language in languages.split()}
RARE = 0.05

# Developers use these in any language, so they say little about which.
_JARGON = """
ok okay api app backend branch bug bugs build cache ci cli code commit commits config css debug deploy dev docker
endpoint frontend git github hook html issue issues java json link lint log login logs main master merge pipeline pr
prod prompt pull push python react readme rebase refactor release repo request review script server sql staging status
tag test tests token ui url
"""
JARGON = frozenset(_JARGON.split())

# The model learnt from encyclopedias, and does not know the orders and remarks that short prompts are made of.
_EVERYDAY_WORDS = {
    "eng": """a add after again ahead all also an and any are be but can change check continue create delete do does
        doesn't don't done fine fix for from go good great how i i'm if im in is it it's just keep let's looks make
        more my next no not now of on one please proceed remove retry revert run same should show still sure thanks
        that the them then these this to too try undo up update use we what when where why with work works wrong yeah
        yep yes you""",
    "spa": """a agrega ahora al añade anda arregla arreglalo arréglalo así bien bueno cambia como con continua
        continúa corrige crea dale de del ejecuta el en es eso esta está esto falla funciona gracias hay haz hazlo
        igual la las listo lo los mal más me muy nada no otra para perfecto pero pon por porfa prueba que qué quita
        revisa se si sí sigue sin sube también tambien todo un una vale vez y ya""",
    "por": """a adiciona agora ajude ainda aqui arruma as beleza blz certo com como continua corrige cria da de deu do
        e é em erro essa esse esta está faça faz foi funciona funcionou isso mais mas me mesmo muito na nada nesse não
        nao no nos novo o obrigado os para perfeito pode por pra que roda se segue sem sim só tá ta também tudo um uma
        valeu vc""",
    "fra": """ajoute au aussi avec bon c'est ça ca ce continue corrige dans de des du en encore est et fais il je la
        lance le les maintenant mais marche merci non oui parfait pas plus pour pourquoi que qui stp sur toujours tout
        tu un une vas-y""",
    "deu": """aber auch auf bitte danke das dem den der die ein eine es für geht gut ich immer in ist ja jetzt mach
        mal mit nein nicht noch nochmal passt und warum was weiter wieder zu""",
    "ita": """adesso aggiungi anche ancora bene che ci con continua correggi del di e è fai funziona gli grazie i il
        la le lo ma non ora per perché perfetto procedi questo sì tutto un una va vai""",
    "nld": "bedankt dat de deze dit een en ga graag het ik is ja je maar met naar nee niet nog nu ook van verder voor",
    "pol": "czy dalej działa dzięki do dodaj i jest jeszcze na nadal napraw nie popraw się tak teraz to w z zrób",
    "tur": "ama bir bu çalışmıyor da de değil devam düzelt ekle et evet hala için ile tamam var ve yap yok",
    "ind": """ada aja belum bikin bisa buat coba dan dari di dong gak ini itu juga ke kok lagi lanjut masih nggak nya
        saja sekarang sudah tambah tambahin tidak tolong udah untuk ya yang""",
    "hin": """aa ab abhi aur bana batao bhai bhi chahiye dekho do ek gaya haan hai hain ho hota ka kaise kar karo ke
        ki kiya ko koi kuch kya kyu kyun lekin liye me mein nahi nhi par pe phir raha rahe rahi sab sahi se theek
        thoda to wala wali yaar ye yeh""",
    "rus": "вот все всё да давай дальше делай еще ещё исправь как не нет опять почему продолжай сделай теперь что это",
    "ukr": "але виправ далі додай дякую зроби і й не ні тепер це ще що як",
}
EVERYDAY_WORDS = {language: frozenset(words.split()) for language, words in _EVERYDAY_WORDS.items()}
