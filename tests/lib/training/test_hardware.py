import pytest

from data_prep.errors import UserError
from lib.privacy import safe_message
from lib.training import hardware

TOO_OLD = "CUDA error: no kernel image is available for execution on the device"


@pytest.fixture
def old_card(monkeypatch):
    def fail(*size, device):
        raise RuntimeError(f"{TOO_OLD}\nMore advice.")

    monkeypatch.setattr("torch.cuda.is_available", lambda: True)
    monkeypatch.setattr("torch.ones", fail)
    hardware.why_unusable.cache_clear()
    yield
    hardware.why_unusable.cache_clear()


def test_a_card_that_does_not_work_is_passed_over_with_its_error(old_card):
    assert hardware.best_device().type == "cpu"
    assert "on the CPU" in hardware.device_notice() and hardware.device_notice().endswith(TOO_OLD)


def test_the_user_chooses(old_card, monkeypatch):
    monkeypatch.setenv("ICDBOOK_DEVICE", "cpu")
    assert "GPU" not in hardware.device_notice()
    for choice, message in [("cuda:1", "no kernel image"), ("gpu", "Choose from")]:
        monkeypatch.setenv("ICDBOOK_DEVICE", choice)
        with pytest.raises(UserError, match=message):
            hardware.best_device()


def test_a_gpus_error_is_not_withheld():
    assert TOO_OLD in safe_message(RuntimeError(TOO_OLD))
