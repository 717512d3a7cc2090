"""Any ordinary file, and live streams from servers on loopback."""

import contextlib
import http.server
import io
import re
import socket
import struct
import threading
import time
from fractions import Fraction
from pathlib import Path

import av
import cv2
import numpy as np
import pytest
from PIL import Image
from support import cli, clip, follow, refused, write_frames, write_video

import sotkit
from sotkit import SotkitError
from sotkit.adapters.got10k import Got10kTracker
from sotkit.adapters.video import track
from sotkit.adapters.video.sources import container, live
from sotkit.adapters.video.sources.pictures import PictureConverter

FRAMES, BOXES = clip("glide", 90)
BOX = ",".join(map(str, BOXES[0]))


def add_stream(output, frames, codec="libx264", rate=25, **options):
    stream = output.add_stream(codec, rate, options=options)
    stream.codec_context.height, stream.codec_context.width = frames[0].shape[:2]
    return stream


def packets(stream, frames):
    for frame in frames:
        yield from stream.encode(av.VideoFrame.from_ndarray(frame, "bgr24"))
    yield from stream.encode(None)


def encoded(frames, format, codec="libx264", rate=25, **options):
    with av.open(content := io.BytesIO(), "w", format) as output:
        output.mux(list(packets(add_stream(output, frames, codec, rate, **options), frames)))
    return content.getvalue()


def shows(step, number):
    errors = [cv2.norm(step.frame, each, cv2.NORM_L1) for each in FRAMES]
    return int(np.argmin(errors)) == number


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.ts", "a.avi"])
def test_a_seek_lands_on_the_very_frame(name):
    content = encoded(FRAMES, {"mkv": "matroska", "ts": "mpegts"}.get(name[2:], name[2:]), g="20")
    Path(name).write_bytes(content)
    steps = list(track(name, start=67))
    assert [step.number for step in steps] == list(range(67, 90)) and shows(steps[0], 67)
    assert steps[0].time == pytest.approx(67 / 25)


@pytest.mark.parametrize(("colorspace", "color_range"), [(1, 1), (5, 1), (1, 2)])
def test_a_part_of_a_picture_has_the_pixels_of_the_whole(colorspace, color_range):
    picture = av.VideoFrame.from_ndarray(FRAMES[0][:, :394].copy(), "bgr24").reformat(
        format="yuv420p"
    )
    picture.colorspace, picture.color_range = colorspace, color_range
    converter, rng = PictureConverter(picture), np.random.default_rng(0)
    whole, shared = converter(picture), converter.lazily(picture)
    for _ in range(30):
        (left, right), (top, bottom) = (
            sorted(rng.choice(n, 2, False).tolist()) for n in (395, 301)
        )
        for frame in (converter.lazily(picture), shared):
            pixels, x, y = frame.part(left, top, right, bottom)
            part = pixels[top - y : bottom - y, left - x : right - x]
            assert np.array_equal(part, whole[top:bottom, left:right])


@pytest.mark.parametrize("name", ["moth", "mfokcf", "goturn"])
def test_the_command_reads_parts_in_threads_and_gives_the_boxes_of_a_plain_loop(name):
    video = write_video(Path("a.mp4"), [cv2.resize(each, (800, 600)) for each in FRAMES[:15]])
    boxes = [sotkit.Box(*(2 * n for n in BOXES[0])), *((150 * n, 400, 40, 50) for n in range(3))]
    given = (f"-b{','.join(map(str, box))}" for box in boxes)
    _, *rows = cli("track", video, "-t", name, *given).stdout.splitlines()
    frames = [step.frame for step in track(video)]
    for n, box in enumerate(boxes):
        last = follow(sotkit.create(name), frames, box)[-1].box
        assert [*map(float, rows[n - 4].split(",")[3:7])] == pytest.approx(last, abs=1e-3)


def test_the_video_is_taken_and_not_its_thumbnail():
    small = [FRAMES[0][:64, :64].copy()]
    with av.open("a.mp4", "w") as output:
        thumbnail, main = add_stream(output, small), add_stream(output, FRAMES)
        output.mux([*packets(thumbnail, small), *packets(main, FRAMES[:5])])
    assert [step.frame.shape for step in track("a.mp4")] == [(300, 400, 3)] * 5


@pytest.mark.parametrize(
    ("matrix", "stored"),
    [
        ((-1, 0, 0, 1), np.fliplr),
        ((1, 0, 0, -1), np.flipud),
        ((0, 1, 1, 0), lambda frame: frame.swapaxes(0, 1)),
    ],
)
def test_mirroring_matrices(matrix, stored):
    content = bytearray(encoded([stored(each).copy() for each in FRAMES[:2]], "mp4"))
    a, b, c, d = (n << 16 for n in matrix)
    struct.pack_into(">5i", content, content.index(b"tkhd") + 44, a, b, 0, c, d)
    Path("a.mp4").write_bytes(content)
    assert np.abs(next(track("a.mp4")).frame - FRAMES[0].astype(int)).mean() < 6


def test_pixel_aspect_reaches_the_drawn_video():
    with av.open("a.mp4", "w") as output:
        stream = add_stream(output, FRAMES)
        stream.codec_context.sample_aspect_ratio = Fraction(4, 3)
        output.mux(list(packets(stream, FRAMES[:3])))
    cli("track", "a.mp4", "-t", "kcf", "-b", BOX, "--video", "b.mp4")
    with av.open("b.mp4") as drawn:
        assert drawn.streams.video[0].sample_aspect_ratio == Fraction(4, 3)


def test_rates_of_raw_streams_and_a_given_one():
    Path("a.h264").write_bytes(encoded(FRAMES[:7], "h264", rate=60))
    assert list(track("a.h264"))[6].time == pytest.approx(0.1)
    assert list(track(write_video(Path("a.mp4"), FRAMES[:7]), fps=2))[6].time == 3


@pytest.mark.parametrize("name", ["a.gif", "a.webp", "a.tiff", "a.png"])
def test_animations_and_stacks_are_whole(name):
    first, *rest = (Image.fromarray(frame[..., ::-1]) for frame in FRAMES[:60:10])
    first.save(name, save_all=True, append_images=rest)
    assert [shows(step, 10 * step.number) for step in track(name)] == [True] * 6


def test_joined_files_of_two_sizes_go_on():
    halved = [cv2.resize(frame, (200, 150)) for frame in FRAMES[10:20]]
    Path("a.ts").write_bytes(encoded(FRAMES[:10], "mpegts") + encoded(halved, "mpegts"))
    steps = list(track("a.ts", BOXES[0]))
    assert [step.time for step in steps] == pytest.approx(np.arange(20) / 25)
    assert steps[-1].results[0].box.overlap(BOXES[19]) > 0.7


def test_after_a_bad_packet_numbers_stay_true_and_the_loss_is_named():
    Path("a.mp4").write_bytes(content := encoded(FRAMES, "mp4", g="10", bf="0"))
    with av.open("a.mp4") as video:
        at = [packet.pos for packet in video.demux(video=0)][25]
    Path("a.mp4").write_bytes(content[:at] + b"\xff" * 8 + content[at + 8 :])
    steps = []
    with pytest.raises(SotkitError, match="frames 25 were lost"):
        for step in track("a.mp4"):
            steps.append(step)
    assert steps[-1].number == 89 and shows(steps[-1], 89) and len(steps) == 89


@pytest.mark.parametrize("kind", [np.uint16, np.float32])
def test_deep_frames_are_scaled_steadily_in_every_adapter(kind):
    frames = [cv2.cvtColor(each, cv2.COLOR_BGR2GRAY).astype(kind) + 7000 for each in FRAMES[:20]]
    frames[10][:40, -40:] = 30_000  # Something hot comes into view.
    files = write_frames(Path("frames"), frames, "{}.tiff")
    steps = list(track("frames", BOXES[0]))
    assert abs(int(steps[10].frame[-1].mean()) - int(steps[9].frame[-1].mean())) <= 2
    last = follow(sotkit.create("moth"), frames, BOXES[0])[-1].box
    assert last.overlap(BOXES[19]) > 0.8 and steps[-1].results[0].box == last
    assert tuple(Got10kTracker("moth").track(files, BOXES[0])[0][-1]) == last


def test_names_with_decimals_and_twins():
    Path("frames").mkdir()
    for name, frame in zip(("0.05", "0.1", "0.25", "0.5", "1.0"), FRAMES[::10], strict=False):
        cv2.imwrite(f"frames/t{name}.png", frame)
    assert all(shows(step, 10 * step.number) for step in track("frames"))
    cv2.imwrite("frames/t0.1.jpg", FRAMES[0])
    with pytest.raises(SotkitError, match="has both"):
        track("frames")


def test_a_huge_image_is_refused_before_it_is_decoded():
    Path("frames").mkdir()
    Image.new("1", (17_000, 17_000)).save("frames/1.png")
    assert "too many pixels" in refused("track", "frames", "-b", BOX)


def test_standard_input():
    Path("a.ts").write_bytes(encoded(FRAMES[:5], "mpegts"))
    with Path("a.ts").open("rb") as piped:
        assert len(cli("track", "-", "-t", "kcf", "-b", BOX, stdin=piped).stdout.split()) == 6


@contextlib.contextmanager
def http_server(answer):
    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            with contextlib.suppress(ConnectionError):
                answer(self)

        def log_message(self, *_):
            pass

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://me:secret@127.0.0.1:{server.server_port}/camera?token=secret"
        server.shutdown()


def send_mjpeg(handler, frames):
    handler.send_response(200)
    handler.send_header("Content-Type", "multipart/x-mixed-replace; boundary=frame")
    handler.end_headers()
    for frame in frames:
        jpeg = cv2.imencode(".jpg", frame)[1].tobytes()
        head = f"--frame\r\nContent-Type: image/jpeg\r\nContent-Length: {len(jpeg)}\r\n\r\n"
        handler.wfile.write(head.encode() + jpeg + b"\r\n")
        time.sleep(0.02)


def test_a_file_on_a_server_loses_no_frame_to_a_slow_reader():
    content = encoded(FRAMES[:20], "matroska")

    def answer(handler):
        handler.send_response(200)
        handler.send_header("Content-Length", str(len(content)))
        handler.end_headers()
        handler.wfile.write(content)

    with http_server(answer) as url:
        assert [time.sleep(0.02) or step.number for step in track(url)] == list(range(20))


def test_a_live_stream_drops_late_frames():
    with http_server(lambda handler: send_mjpeg(handler, FRAMES)) as url:
        steps = [time.sleep(0.2) or step for step in track(url, stop=85)]
    assert steps[0].number == 0 and 2 < len(steps) < 40
    assert all(shows(step, step.number) for step in steps)


def test_a_silent_stream_is_reconnected_and_its_password_shows_nowhere(monkeypatch, caplog):
    monkeypatch.setattr(container, "TIMEOUT", 0.5)
    monkeypatch.setattr(live, "_RETRY_DELAYS", (0.05, 0.05))
    parts, steps = [FRAMES[:20], FRAMES[70:]], []

    def answer(handler):
        if not parts:
            return handler.send_error(503)
        send_mjpeg(handler, parts.pop(0))
        time.sleep(2)

    with http_server(answer) as url:
        with pytest.raises(SotkitError, match="did not come back") as error:
            for step in track(url):
                steps.append(step)
        said = refused("track", url, "-b", BOX)
    assert any(shows(steps[-1], n) for n in (88, 89)) and "Connecting again" in caplog.text
    assert "127.0.0.1" in said and "secret" not in said + caplog.text + str(error.value)


def serve_rtsp(listener):
    """One session, with RTP inside the connection."""
    with av.open(io.BytesIO(), "w", "h264") as output:
        stream = add_stream(output, FRAMES, bf="0", g="10", **{"x264-params": "slice-max-size=900"})
        pictures = [bytes(each) for each in packets(stream, FRAMES)]
    media = "v=0\r\ns=a\r\nt=0 0\r\nm=video 0 RTP/AVP 96\r\na=rtpmap:96 H264/90000\r\n"
    connection, count = listener.accept()[0], 0
    with connection, contextlib.suppress(ConnectionError):
        request = b""
        while not request.startswith(b"PLAY"):
            request = connection.recv(9999)
            body = media * request.startswith(b"DESCRIBE")
            lines = ["RTSP/1.0 200 OK", re.search(r"CSeq: \d+", request.decode())[0], "Session: 1"]
            lines += ["Transport: RTP/AVP/TCP;interleaved=0-1", f"Content-Length: {len(body)}"]
            connection.sendall("\r\n".join([*lines, "", body]).encode())
        for number, picture in enumerate(pictures):
            units = re.split(b"\0?\0\0\1", picture)[1:]
            for unit in units:
                count, mark = count + 1, 128 * (unit is units[-1])
                head = struct.pack(">BBHII", 128, 96 + mark, count, 3600 * number, 1)
                connection.sendall(struct.pack(">cBH", b"$", 0, len(unit) + 12) + head + unit)
            time.sleep(0.02)


def test_rtsp():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=serve_rtsp, args=(listener,), daemon=True).start()
        steps = list(track(f"rtsp://127.0.0.1:{listener.getsockname()[1]}/a", stop=80))
    assert steps[-1].number > 70 and all(shows(step, step.number) for step in steps)
    assert steps[-1].time == pytest.approx(steps[-1].number / 25, abs=0.05)
