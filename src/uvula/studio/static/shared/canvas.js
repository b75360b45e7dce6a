// Canvases that stay sharp and draw at most once per display frame, and pointer gestures on them.

// These were chosen by hand, for how the page feels.
/** A pointer that moves no further than this, in CSS pixels, has clicked and not dragged. */
const CLICK_SLOP_PX = 2;
/** For wheels that count lines instead of pixels. */
const WHEEL_LINE_PX = 30;
/** The natural logarithm of the zoom for each pixel of a wheel, and of a pinch on a touchpad. */
const WHEEL_ZOOM = 0.002;
const PINCH_ZOOM = 0.005;

/**
 * Returns a function that asks for `draw(context, width, height)`, all in CSS pixels.
 * Without `alpha` the canvas is black underneath, and far cheaper to put on screen.
 */
export function painter(canvas, draw, { alpha = true } = {}) {
  const context = canvas.getContext("2d", { alpha });
  const { fontFamily } = getComputedStyle(document.body);
  let box = null;
  let asked = false;

  function paint() {
    asked = false;
    if (!box?.width || !box.height) return;
    const [width, height] = [box.width, box.height].map((side) => Math.round(side * devicePixelRatio));
    if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
    context.reset();
    context.scale(width / box.width, height / box.height);
    context.font = `12px ${fontFamily}`;
    context.lineJoin = context.lineCap = "round";
    draw(context, box.width, box.height);
  }

  new ResizeObserver(([entry]) => {
    box = entry.contentRect;
    paint();
  }).observe(canvas);

  return () => {
    if (!asked) requestAnimationFrame(paint);
    asked = true;
  };
}

/** Where an event is on an element, in CSS pixels. */
export function place(event, target) {
  const { left, top } = target.getBoundingClientRect();
  return [event.clientX - left, event.clientY - top];
}

/** `begin(at, event)` may return {move(at), end(moved)} to follow the pointer until its release. */
export function onDrag(target, begin) {
  target.oncontextmenu = (event) => event.preventDefault();
  target.onpointerdown = (down) => {
    const start = place(down, target);
    const gesture = begin(start, down);
    if (!gesture) return;
    let moved = false;
    target.setPointerCapture(down.pointerId);
    target.onpointermove = (event) => {
      const at = place(event, target);
      moved ||= Math.hypot(at[0] - start[0], at[1] - start[1]) > CLICK_SLOP_PX;
      if (moved) gesture.move?.(at);
    };
    target.onpointerup = target.onpointercancel = () => {
      target.onpointermove = target.onpointerup = target.onpointercancel = null;
      gesture.end?.(moved);
    };
  };
}

/** `turn(factor, at, event)`: the factor is above 1 for a turn that means "closer". */
export function onWheel(target, turn) {
  const listener = (event) => {
    event.preventDefault();
    const pixels = event.deltaY * (event.deltaMode ? WHEEL_LINE_PX : 1);
    turn(Math.exp(-pixels * (event.ctrlKey ? PINCH_ZOOM : WHEEL_ZOOM)), place(event, target), event);
  };
  target.addEventListener("wheel", listener, { passive: false });
}

/** A canvas of greys, from bytes and the grey that each byte stands for. */
export function greyImage(bytes, [width, height], greyOf, canvas = new OffscreenCanvas(1, 1)) {
  const greys = Uint8ClampedArray.from({ length: 256 }, (_, byte) => greyOf(byte));
  const image = new ImageData(width, height);
  const words = new Uint32Array(image.data.buffer);
  // Each word is one opaque pixel, with the same red, green and blue.
  for (let k = 0; k < words.length; k++) words[k] = 0xff000000 | (greys[bytes[k]] * 0x010101);
  if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
  canvas.getContext("2d").putImageData(image, 0, 0);
  return canvas;
}

export function polyline(context, points, colour, width) {
  context.beginPath();
  for (const point of points) context.lineTo(...point);
  Object.assign(context, { strokeStyle: colour, lineWidth: width });
  context.stroke();
}

export function dot(context, [x, y], radius, colour) {
  context.beginPath();
  context.arc(x, y, radius, 0, 2 * Math.PI);
  Object.assign(context, { fillStyle: colour, strokeStyle: "#000a", lineWidth: 1 });
  context.fill();
  context.stroke();
}
