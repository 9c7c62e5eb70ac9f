-- Makes mpv seek to each position of the option `seeks`, and print where the sound then plays.
local next_position = mp.get_opt("seeks"):gmatch("[^;]+")
mp.register_event("playback-restart", function()
  mp.add_timeout(0.2, function()
    print("at", mp.get_property("audio-pts"))
    local position = next_position()
    if position then mp.commandv("seek", position, "absolute+exact") else mp.command("quit") end
  end)
end)
