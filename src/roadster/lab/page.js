// The page's half of page.py. It shows the HTML that the server sends, and reports what a person does to a control.
// A control is an element with a data-key. A slot is one with an id and a data-slot, which the server fills.
window.lab ??= (() => {
  const slots = new Map();
  let serial = 0, heard = 0, gesture = 0, dragged = null, pause, limits;

  function send(control, value) {
    control.sent = ++serial;
    const updates = { key: control.dataset.key, value, serial, gesture };
    window.__viserMutable.sendMessage({ type: "GuiUpdateMessage", uuid: "lab", updates });
    document.body.classList.add("waiting");
  }

  // Show the server's value, unless the person is still at the control or the server has yet to hear of it.
  function restore(control) {
    const watched = "live" in control.dataset && control === document.activeElement && !control.sent;
    if (control.typing || control === dragged || control.sent > heard || watched) return;
    control.sent = 0;
    if (control.type === "checkbox") control.checked = control.defaultChecked;
    else if (control.value !== control.dataset.value) control.value = control.dataset.value;
  }

  // Change only what differs, so that focus, carets and open lists survive.
  function morph(old, wanted) {
    const nodes = [...wanted.childNodes];
    const name = (node) => node.nodeName + (node.id ?? "") + (node.dataset?.key ?? "");
    nodes.forEach((node, index) => {
      let twin = old.childNodes[index];
      while (twin && name(twin) !== name(node)) twin = twin.nextSibling;
      if (!twin) return old.insertBefore(node, old.childNodes[index] ?? null);
      while (old.childNodes[index] !== twin) old.childNodes[index].remove();
      if (node.nodeType !== Node.ELEMENT_NODE) return twin.data === node.data || (twin.data = node.data);
      const attributes = new Set([...twin.getAttributeNames(), ...node.getAttributeNames()]);
      for (const attribute of attributes) {
        const value = node.getAttribute(attribute);
        if (attribute === "open" || value === twin.getAttribute(attribute)) continue;
        if (value === null) twin.removeAttribute(attribute);
        else twin.setAttribute(attribute, value);
      }
      if (!("slot" in node.dataset)) morph(twin, node);
    });
    while (old.childNodes.length > nodes.length) old.lastChild.remove();
  }

  function fill(root) {
    for (const slot of root.querySelectorAll("[data-slot]")) {
      const html = slots.get(slot.id) ?? "";
      if (!slot.isConnected || slot.html === html) continue;
      const template = document.createElement("template");
      template.innerHTML = slot.html = html;
      morph(slot, template.content);
      fill(slot);
    }
  }

  function numberLines(editor) {
    const gutter = editor.previousElementSibling, count = editor.value.split("\n").length;
    if (gutter.count !== count) gutter.textContent = Array.from({ length: count }, (_, at) => at + 1).join("\n");
    gutter.count = count;
    // The server marks the line at fault, or the first of a part that it has added.
    if (editor.line !== editor.dataset.line && (editor.line = editor.dataset.line)) {
      editor.scrollTop = (editor.line - 6) * parseFloat(getComputedStyle(editor).lineHeight);
    }
    gutter.scrollTop = editor.scrollTop;
  }

  function draw() {
    fill(document);
    document.querySelectorAll(".lab [data-value]").forEach(restore);
    document.querySelectorAll(".lab textarea").forEach(numberLines);
    document.body.classList.toggle("waiting", heard < serial);
  }

  function commit(box) {
    box.typing = false;
    send(box, box.value);
  }

  async function upload(input) {
    const files = [...input.files], total = files.reduce((sum, file) => sum + file.size, 0);
    const encoded = (file) => new Promise((resolve) => {
      const reader = new FileReader();
      reader.onloadend = () => resolve(reader.result?.replace(/^.*,|^data:$/, "") ?? null);
      reader.readAsDataURL(file);
    });
    const fits = total <= limits.all && files.every((file) => file.size <= limits.each);
    const described = files.map(async (file) => [file.name, file.size, fits ? await encoded(file) : null]);
    if (files.length) send(input, await Promise.all(described));
    input.value = "";
  }

  function point(plot, event) {
    const { left, width } = plot.getBoundingClientRect();
    send(plot, [(event.clientX - left) / width, event.buttons === 1]);
  }

  const isBox = (control) => control.matches("input[type=text], textarea");
  const on = (kind, listener) => document.addEventListener(kind, (event) => {
    const control = event.target.closest?.(".lab [data-key]");
    if (control && !control.disabled) listener(control, event);
  }, true);

  on("input", (control) => {
    if (control.type === "range") send(control, control.value);
    if (isBox(control)) control.typing = true;
    if (control.matches("textarea")) {
      numberLines(control);
      clearTimeout(pause);
      pause = setTimeout(() => control.typing && commit(control), 500);
    }
  });
  on("change", (control) => {
    if (control.type === "checkbox") send(control, control.checked);
    if (control.type === "file") upload(control);
    if (control.matches("select")) send(control, control.value);
  });
  on("keydown", (control, event) => {
    if (!event.repeat) gesture++;
    if (!isBox(control)) return;
    if (event.key === "Enter" && control.matches("input")) commit(control);
    if (event.key === "Enter" && control.matches("textarea") && (event.ctrlKey || event.metaKey)) {
      commit(control);
      send(document.querySelector("[data-key=apply]"), null);
    }
    if (event.key === "Escape" && control.matches("input")) {
      control.typing = false;
      send(control, null);
    }
  });
  on("focusin", (control) => control.matches("input[type=text]") && control.select());
  on("focusout", (control) => control.typing && commit(control));
  on("click", (control) => control.matches("button, tr") && send(control, null));
  on("scroll", (control) => control.matches("textarea") && numberLines(control));
  on("pointerdown", (control, event) => {
    gesture++;
    if (control.type === "range") dragged = control;
    if (control.matches(".plot-area")) point(control, event);
  });
  on("pointermove", (control, event) => control.matches(".plot-area") && point(control, event));
  on("pointerout", (control) => control.matches(".plot-area") && send(control, null));
  for (const kind of ["pointerup", "pointercancel"]) window.addEventListener(kind, () => (dragged = null));
  window.addEventListener("keydown", (event) => {
    if (event.target.matches("input[type=text], textarea")) return;
    const undoing = (event.ctrlKey || event.metaKey) && event.key.toLowerCase() === "z";
    const playing = event.code === "Space" && !event.target.matches("button, select, summary, [type=checkbox]");
    const button = undoing ? (event.shiftKey ? "redo" : "undo") : playing ? "play" : null;
    if (!button) return;
    event.preventDefault();
    document.querySelector(`[data-key=${button}]`)?.click();
  });
  // Or the space bar would press again the button that the mouse pressed last.
  on("click", (control, event) => event.detail && control.matches("button, [type=checkbox]") && control.blur());

  return {
    start(frame, uploadLimits) {
      document.getElementById("lab-frame")?.remove();
      document.body.insertAdjacentHTML("beforeend", frame);
      document.title = "roadster lab";
      slots.clear();
      serial = heard = 0;
      limits = uploadLimits;
    },
    show(changed, answered) {
      for (const [id, html] of Object.entries(changed)) slots.set(id, html);
      heard = answered;
      if (this.due) return;
      this.due = true;
      queueMicrotask(() => {
        this.due = false;
        draw();
      });
    },
  };
})();
