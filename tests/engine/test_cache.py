"""The compiled engine's cache on disk."""

from roadster.engine.jit.entry import drop_unsealed, seal


def test_only_a_damaged_cache_file_is_dropped(tmp_path):
    whole, damaged = tmp_path / "engine.nbi", tmp_path / "engine.1.nbc"
    whole.write_bytes(b"index")
    damaged.write_bytes(b"machine code")
    seal(tmp_path)
    damaged.write_bytes(b"machine\0code")
    drop_unsealed(tmp_path)
    assert (whole.exists(), damaged.exists()) == (True, False)
