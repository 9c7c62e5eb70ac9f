// Plays a stream with hls.js, and reports what is seen and heard.
async function start(url, position) {
  const video = (window.video = document.body.appendChild(document.createElement("video")));
  const hls = (window.hls = new Hls({ startPosition: position }));
  window.errors = [];
  hls.on(Hls.Events.ERROR, (_, error) => errors.push(error.details));
  hls.loadSource(url);
  hls.attachMedia(video);
  const sound = new AudioContext();
  window.analyser = sound.createAnalyser();
  sound.createMediaElementSource(video).connect(analyser).connect(sound.destination);
  await video.play();
}

// Returns the time of the next frame that is shown, and the number that is drawn on it.
function nextFrame() {
  return new Promise((resolve) =>
    video.requestVideoFrameCallback((_, frame) => {
      const canvas = new OffscreenCanvas(96, 64).getContext("2d");
      canvas.drawImage(video, 0, 0, 96, 64);
      let number = 0;
      for (let bit = 0; bit < 12; bit++) {
        if (canvas.getImageData(bit * 8 + 4, 32, 1, 1).data[0] > 128) number += 1 << bit;
      }
      resolve([frame.mediaTime, number]);
    }),
  );
}

async function stillAt(position) {
  video.pause();
  await new Promise((resolve) => {
    video.onseeked = resolve;
    video.currentTime = position;
  });
  const frame = nextFrame();
  video.play();
  return frame;
}

function pitch() {
  const levels = new Float32Array(analyser.frequencyBinCount);
  analyser.getFloatFrequencyData(levels);
  return (levels.indexOf(Math.max(...levels)) * analyser.context.sampleRate) / analyser.fftSize;
}

function cueStart(text) {
  const cues = [...video.textTracks].flatMap((track) => [...(track.cues ?? [])]);
  return cues.find((cue) => cue.text === text)?.startTime;
}
