// What a live figure asks of the browser: its width, files in and out, and whether its kernel lives.

const PHONE = 520; // pixels
const GONE = ["restarting", "autorestarting", "terminating", "dead"];
const STOPPED = "The kernel has stopped or restarted, so these controls do nothing.";

// On leaving, Voilà ends the page's kernel with a request that needs this cookie, yet sets none.
const presented = document.getElementById("rendered_cells");
if (presented && !document.cookie.includes("_xsrf="))
  document.cookie = `_xsrf=${crypto.randomUUID().replaceAll("-", "")}; path=/; SameSite=Strict`;

function save(name, content) {
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob([content]));
  link.download = name;
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}

function upload({ target }) {
  target.closest(".howsure-upload")?.nextElementSibling.click();
}

function stop(el) {
  for (const part of el.parentElement.children) part.inert = part !== el;
  el.classList.add("howsure-stopped");
  el.role = "alert";
  el.textContent = `${STOPPED} ${presented ? "Reload the page" : "Run the cells again"} to go on.`;
}

export default () => {
  let resolve;
  const gone = new Promise((settle) => (resolve = settle));
  return {
    // Once for a figure, however many views it has, so that a file is saved once.
    initialize({ model }) {
      model.on("msg:custom", (message, [content]) => save(message.name, content));
      const kernel = model.widget_manager?.kernel;
      kernel?.statusChanged.connect((_, status) => GONE.includes(status) && resolve());
      kernel?.disposed.connect(() => resolve());
    },

    render({ model, el }) {
      // It is first called when the figure is on the page.
      const observer = new ResizeObserver(([{ contentRect }]) => {
        if (!contentRect.width) return;
        el.parentElement.onclick = upload;
        gone.then(() => el.parentElement && stop(el));
        const narrow = el.parentElement.clientWidth < PHONE;
        if (narrow !== model.get("narrow")) {
          model.set("narrow", narrow);
          model.save_changes();
        }
      });
      observer.observe(el);
      return () => observer.disconnect();
    },
  };
};
