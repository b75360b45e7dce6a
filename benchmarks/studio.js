// Stopwatches that `studio.py` runs inside the page, so that the driver's own delays do not count.

(() => {
  const $ = (id) => document.getElementById(id);
  const part = (name) => import(new URL(`static/${name}.js`, location.href));
  const press = (key) => document.body.dispatchEvent(new KeyboardEvent("keydown", { key, bubbles: true }));
  /** Resolves once the display's next picture has been drawn. */
  const drawn = () => new Promise((done) => requestAnimationFrame(() => setTimeout(done)));

  async function until(isSo) {
    do await drawn();
    while (!isSo());
  }

  /** Acts once for each picture of the display. Returns how many a second then showed the result. */
  async function rate(refreshes, act, isShown = () => true) {
    await drawn();
    const start = performance.now();
    let shown = 0;
    for (let k = 0; k < refreshes; k++) {
      act(k);
      await drawn();
      shown += isShown();
    }
    return (1000 * shown) / (performance.now() - start);
  }

  /** A point on the tongue's surface. */
  const TONGUE_POINT = 36;

  window.probes = {
    idle: (refreshes) => rate(refreshes, () => {}),

    step: (refreshes) =>
      rate(refreshes, () => press("ArrowRight"), () => $("stage").dataset.frame === $("frame").value),

    async onContour() {
      const [{ stage }, { state }] = [await part("recording/stage"), await part("recording/state")];
      await until(() => stage.shown === state.frame);
      const [x, y] = stage.view.toScreen(state.clip.shapeOf(state.frame)[TONGUE_POINT]);
      const { left, top } = $("stage").getBoundingClientRect();
      return [left + x, top + y];
    },

    async drag(refreshes, [x, y]) {
      const { state } = await part("recording/state");
      let last;
      const move = (k) => {
        last = state.draft;
        const to = { clientX: x + 20 * Math.cos(k / 9), clientY: y + 20 * Math.sin(k / 9) };
        $("stage").dispatchEvent(new PointerEvent("pointermove", to));
      };
      return rate(refreshes, move, () => state.draft !== last);
    },

    /** Milliseconds until the frame and its contours are drawn. A moment to look at them follows. */
    async seek(frame) {
      const start = performance.now();
      $("frame").value = frame;
      $("frame").dispatchEvent(new Event("change"));
      await until(() => $("stage").dataset.frame === `${frame}`);
      const taken = performance.now() - start;
      await new Promise((done) => setTimeout(done, 500));
      return taken;
    },

    async adapt() {
      const { state } = await part("recording/state");
      press("t");
      await until(() => state.job.busy);
      await until(() => $("after") && $("stage").dataset.frame);
    },

    async refit() {
      const { change, onChange, state } = await part("palate/state");
      const { fit, positions } = state;
      const fitted = new Promise((done) => onChange(() => state.fit !== fit && done()));
      change({ positions: { ...positions, BackLeft: positions.BackLeft.map((v) => v + 0.01) } });
      await fitted;
      await drawn();
    },
  };
})();
