// Draws a BlurHash. The browser's own scaling smooths the few pixels.

const DIGITS =
  "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz#$%*+,-.:;=?@[]^_{|}~";
const SIZE = 12;

const number = (text) => [...text].reduce((sum, digit) => sum * 83 + DIGITS.indexOf(digit), 0);
const toLinear = (v) => (v <= 10.31 ? v / 3294.6 : ((v / 255 + 0.055) / 1.055) ** 2.4);
const toByte = (v) => 255 * (v <= 0.0031308 ? v * 12.92 : 1.055 * v ** (1 / 2.4) - 0.055);

function components(hash) {
  const scale = (number(hash[1]) + 1) / 166;
  const mean = number(hash.slice(2, 6));
  const found = [[mean >> 16, (mean >> 8) & 255, mean & 255].map(toLinear)];
  for (let at = 6; at < hash.length; at += 2) {
    const packed = number(hash.slice(at, at + 2));
    const levels = [packed / 361, (packed / 19) % 19, packed % 19].map((v) => Math.floor(v) / 9 - 1);
    found.push(levels.map((level) => level * Math.abs(level) * scale));
  }
  return found;
}

export function drawBlurHash(canvas, hash) {
  const across = (number(hash[0]) % 9) + 1;
  const colours = components(hash);
  const image = new ImageData(SIZE, SIZE);
  const wave = (place, cycles) => Math.cos((Math.PI * place * cycles) / SIZE);
  for (let pixel = 0; pixel < SIZE * SIZE; pixel++) {
    const [x, y] = [pixel % SIZE, Math.floor(pixel / SIZE)];
    const sum = [0, 0, 0];
    colours.forEach((colour, index) => {
      const weight = wave(x, index % across) * wave(y, Math.floor(index / across));
      for (const channel of [0, 1, 2]) sum[channel] += colour[channel] * weight;
    });
    image.data.set([...sum.map(toByte), 255], pixel * 4);
  }
  canvas.width = canvas.height = SIZE;
  canvas.getContext("2d").putImageData(image, 0, 0);
}
