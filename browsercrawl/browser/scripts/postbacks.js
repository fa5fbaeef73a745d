// Lets a pager that submits the whole page turn it in place, so that its POST is held and judged like any other.

const postbacks = (() => {
  const { DOMParser } = window;
  let before = null; // the hidden fields as they were, while one of a pager's controls is operated

  const hiddenFields = (root) => [...select(root, "input[type=hidden]")];

  /** The form stays the same element, because the page's scripts hold on to it. */
  const show = guarded((form, html) => {
    const position = [...select(document, "form")].indexOf(form);
    const { body } = new DOMParser().parseFromString(html, "text/html");
    const twin = select(body, "form")[position];
    if (twin) {
      form.replaceChildren(...childNodesOf(twin));
      twin.replaceWith(form);
    }
    page.body().replaceChildren(...childNodesOf(body));
  });

  async function send(form) {
    const action = absolute(attribute(form, "action") || location.href);
    const answer = await window.fetch(action, {
      method: "POST",
      body: new URLSearchParams(/** @type {any} */ (new FormData(form))),
    });
    if (answer.ok) show(form, await answer.text());
  }

  const turnsPage = guarded((form) => {
    const isPlainPost = matches(form, "[method=post i]:not([enctype^=multipart i])");
    const changed = hiddenFields(form).filter((field) => before.get(field) !== field.value);
    return isPlainPost && changed.some(({ name, value }) => /pag(e|ing)/i.test(`${name} ${value}`));
  });

  // Wraps the interception in navigation.js, which keeps every form from leaving the page.
  intercept(HTMLFormElement.prototype, "submit", (original, form, args) => {
    if (!before || !turnsPage(form)) return apply(original, form, args);
    before = null;
    then(send(form), null, () => {});
  });

  return {
    expect: guarded((element) => {
      before = descriptions.isInPager(element)
        ? new Map(hiddenFields(document).map((field) => [field, field.value]))
        : null;
    }),
  };
})();
