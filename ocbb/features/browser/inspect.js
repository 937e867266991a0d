// Learns which element agent-browser means by a target, which it offers no way to ask: it is told to focus the
// element, and this watches it do so. Calling window[Symbol.for("ocbb")] ends the watch and describes the element.
{
  const { focus } = HTMLElement.prototype
  let element
  HTMLElement.prototype.focus = function (...options) {
    element ??= this
    return focus.apply(this, options)
  }
  window[Symbol.for("ocbb")] = () => {
    HTMLElement.prototype.focus = focus
    delete window[Symbol.for("ocbb")]
    if (!element) return null // it is in a frame
    window[Symbol.for("ocbb.field")] = element
    const kind = element.isContentEditable ? "editable" : element.localName === "input" ? element.type : element.localName
    const locked = Boolean(element.readOnly) || element.matches(":disabled")
    return { kind, locked, focused: element.getRootNode().activeElement === element }
  }
}
