// What a live figure asks of the browser: how wide it is, and to save a file.

const PHONE = 520; // pixels

function save(name, content) {
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob([content]));
  link.download = name;
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}

export default {
  // Once for a figure, however many views it has, so that a file is saved once.
  initialize({ model }) {
    model.on("msg:custom", (message, [content]) => save(message.name, content));
  },

  render({ model, el }) {
    const observer = new ResizeObserver(([{ contentRect }]) => {
      if (contentRect.width) {
        model.set("narrow", contentRect.width < PHONE);
        model.save_changes();
      }
    });
    observer.observe(el);
    return () => observer.disconnect();
  },
};
