"""Words that hint at what a control does.

They rank controls and keep some from being operated.
They never admit a request, and finding a control never depends on them.
"""

from ..model.phrases import any_of

# Controls that are never operated.
DESTRUCTIVE = any_of(
    """log_out log_off sign_out sign_off delete remove unsubscribe deactivate add_to_cart add_to_basket
    add_to_bag buy purchase check_out place_order pay_now upvote downvote abmelden ausloggen löschen entfernen
    kaufen bestellen abbestellen in_den_warenkorb déconnexion déconnecter supprimer acheter au_panier
    désabonner cerrar_sesión eliminar borrar comprar al_carrito disconnetti esci elimina acquista al_carrello
    sair excluir apagar ao_carrinho uitloggen afmelden verwijderen kopen logga_ut logg_ut log_ud radera slett
    slet köp kjøp køb kirjaudu_ulos poista osta wyloguj usuń kup do_koszyka odhlásit smazat koupit
    kijelentkezés törlés çıkış sil satın_al выйти выход удалить купить в_корзину вийти видалити αποσύνδεση
    διαγραφή""",
    "ログアウト 削除 購入 カートに 退出登录 登出 注销 删除 刪除 购买 購買 "
    "购物车 로그아웃 삭제 구매 장바구니 حذف خروج شراء התנתק מחק 🗑 🛒",
)
# Controls that may be operated, but whose requests are not taken for reading.
EXPRESSIVE = any_of(
    """like unlike dislike vote rate rating star stars favou?rite bookmark follow unfollow subscribe submit send
    save report flag cart basket wishlist rsvp join donate quantity qty stepper increment publish approve""",
    "👍 👎 ❤ ♥ ★ ☆",
)
ONWARD = any_of(
    """next more older forward load_all show_all view_all see_all continue_reading zoom_in weiter* mehr nächste*
    suivant* plus davantage siguiente* más mais próxim* seguinte successiv* avanti altr[ioe] volgende meer
    nästa neste næste fler flere mer mere seuraava* lisää następn* więcej dalej další více ďalš* következő
    több tovább sonraki daha următo* далее дальше ещё еще следующ* більше далі още επόμεν* περισσότερα lainnya
    selanjutnya berikutnya thêm tiếp""",
    "次 もっと さらに 続き 下一 更多 다음 더보기 التالي المزيد بیشتر بعدی הבא עוד अगला और ถัดไป เพิ่มเติม › » → ❯ ⟩ ▸ >",
)
ONWARD_NAMES = any_of("next more load_more show_more older zoom_in")  # of classes, which are English nearly everywhere
BACKWARD = any_of(
    """prev previous back first close dismiss cancel zoom_out reset zurück vorherige* schließen précédent* fermer
    anterior cerrar fechar precedente chiudi vorige sluiten föregående poprzedni* назад закрыть""",
    "前へ 閉じる 上一 关闭 이전 닫기 ‹ « ← ❮ ⟨ ◂ ◀ < × ✕ ✖",
)
MAGNIFYING = any_of("zoom_in magnify")
ONE_OFF = any_of("print download copy share")
PAGER = any_of("pager paginat* paging pages? page_numbers carousel slider swiper slick gallery slides?")
EXPANDING = any_of("tabs? accordion expand* collaps* disclosure details lightbox")
PLAYING = any_of("play abspielen lecture reproducir riproduci afspelen воспроизвести", "再生 播放 재생 ▶ ► ⏵")
CONSENT = any_of(
    """cookie* consent* gdpr onetrust didomi usercentrics einwilligung eväste* kakor ciasteczk* çerez* süti*
    informasjonskaps* slapuk* куки""",
    "cookie クッキー 쿠키 同意 الارتباط עוגיות คุกกี้",
)
PRIVACY = any_of("privacy datenschutz* confidentialité privacidad* prywatno* terms 18")
AGREEING = any_of(
    """accept* agree allow ok okay got_it understand yes akzeptieren zustimmen einverstanden annehmen j_accepte
    accord acept* aceit* accett* akkoord godkänn* godta hyväksy* akceptuj* zgadzam přijmout souhlasím elfogad*
    kabul принять согласен""",
    "同意 承諾 接受 동의 수락 موافق قبول",
)
DECLINING = any_of(
    """reject* decline deny refuse* necessary essential settings manage preferences customi[sz]e options ablehnen
    einstellungen notwendige paramétrer rechazar configurar rifiuta weigeren отклонить""",
    "拒否 拒绝 設定 设置 거부",
)
