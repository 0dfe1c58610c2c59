// Appended to a trace's page: uses it as a person would, and writes what it found into the document.
pageBuilt.then(() => {
  const canvas = byId("chart");
  const box = canvas.getBoundingClientRect();
  const send = (Kind, type, x, y, more) => canvas.dispatchEvent(new Kind(type, { clientX: box.left + x, clientY: box.top + y, ...more }));
  const view = () => canvas.dataset.view.split(" ").map(Number);
  const found = { whole: view(), details: new Set(), injected: "injected" in window || document.images.length > 0 };
  for (let x = 160; x < box.width; x += 20) {
    send(PointerEvent, "pointermove", x, 30);
    if (!byId("details").hidden) found.details.add(byId("details").textContent);
  }
  found.details = [...found.details];
  const pixels = new Uint32Array(canvas.getContext("2d").getImageData(0, 22, canvas.width, 20).data.buffer);
  found.markedPixels = pixels.filter((pixel) => pixel === 0xff000000).length;
  send(WheelEvent, "wheel", box.width / 2, 30, { deltaY: -1 });
  found.zoomed = view();
  byId("whole").click();
  found.restored = view();
  found.titles = Array.from(document.querySelectorAll("h2"), (title) => title.textContent);
  found.legend = byId("legend").textContent;
  // As JSON escapes, since the browser would print these characters as entities.
  const text = JSON.stringify(found).replace(/[<>&]/g, (c) => `\\u00${c.charCodeAt(0).toString(16)}`);
  document.body.textContent = `FOUND${text}END`;
});
