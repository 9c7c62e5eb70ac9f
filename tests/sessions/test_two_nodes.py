"""Players on two nodes, which are separate processes on one PostgreSQL."""

from contextlib import ExitStack

from tests.cluster.rig import Cluster, Services
from tests.podcasts.feeds import item, rss
from tests.sessions.players import DEVICE_COMMAND, Player, until
from tests.support.client import Client
from tests.support.installation import wait_until
from tests.support.media import write_audio
from tests.support.stand_ins import WebStandIn


def test_players_on_different_nodes(tmp_path):
    sound = write_audio(tmp_path / "music/Band/Blue/01 One.mp3").read_bytes()
    with ExitStack() as stack:
        cluster = stack.enter_context(Cluster(stack.enter_context(Services()), tmp_path))
        east, west = cluster.node("east"), cluster.node("west")
        east.run("scan", tmp_path / "music", "--type", "music", "--quick")
        tokens = {}
        for name in ("ann", "bob"):
            east.run("user", "add", name, *(["--admin"] if name == "ann" else []))
            tokens[name] = east.run("user", "token", name).stdout.strip()
        east.launch()
        west.process = west.start("web", "--host", "127.0.0.1", "--port", west.port)
        east.wait_for_web()
        west.wait_for_web()
        ann, ann_away, bob = (
            stack.enter_context(Player(Client(node.port, tokens[name])))
            for node, name in ((east, "ann"), (west, "ann"), (west, "bob"))
        )

        playing = bob.listen("nowPlaying", "nodeName followerCount controllable")
        queue, _ = ann.play(ann.ask("albums", "content { id }")["content"][0]["id"])
        assert (playing.next(), bob.send(queue, "STOP")) == ([], False)
        ann.share("EVERYONE", "ALLOWLIST", controllers=[bob.id])
        assert playing.next() == [{"nodeName": "east", "followerCount": 0, "controllable": True}]

        player, follower = ann.commands(queue), bob.commands(queue)
        assert bob.send(queue, "PAUSE")
        assert player.next()["command"] == follower.next()["command"] == "PAUSE"
        player.complete()
        assert bob.send(queue, "NEXT")
        assert follower.next()["command"] == "NEXT"
        assert bob.follow(queue) == "OK"
        until(ann.listen("nowPlaying", "followerCount"), lambda now: now == [{"followerCount": 1}])
        player = ann.commands(queue)
        assert ann.do("removeFollower", playQueueId=queue, userId=bob.id)
        assert player.next()["command"] == follower.next()["command"] == "STOP_FOLLOW"

        ann_away.register("tv")
        device = ann_away.listen("deviceCommands", DEVICE_COMMAND, deviceId="tv")
        assert ann.do("sendDeviceCommand", deviceId="tv", command="START_FOLLOW", playQueueId=queue)
        assert device.next()["playQueueId"] == queue

        # Only east has a worker, so west serves the episode from there.
        web = stack.enter_context(WebStandIn({"/feed": rss(item(1)), "*": sound}))
        podcast = ann_away.do("subscribePodcast", "id images { id }", feedUrl=web.url("/feed"))

        def files():
            page = bob.ask(
                "podcastEpisodes", "content { mediaFile { id } }", podcastId=podcast["id"]
            )
            return page["content"][0]["mediaFile"]

        assert bob.client.get(f"/mediaFile/{wait_until(files)[0]['id']}/download").body == sound
