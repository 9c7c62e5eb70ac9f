"""The heavy stages that follow a scan: crop, stills, subtitles, BlurHash, intros and outros."""
