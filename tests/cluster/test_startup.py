import pytest

from sredrill.devcluster.embedded.runtime import suitable
from sredrill.devcluster.embedded.startup import Watch
from sredrill.errors import UserError


def say(logs, name, text):
    with (logs / f"{name}.log").open("a") as log:
        log.write(text)


def test_a_slow_node_may_take_many_times_the_patience(tmp_path):
    watch = Watch(tmp_path, "the node", patience=120, now=0)
    for step, letter in enumerate("abcdefghij", 1):
        say(tmp_path, "kubelet", f"started {letter}\n")
        watch.look(step * 100)
    with pytest.raises(UserError, match="Waited 19 min for the node, the last 2 min with no progress"):
        watch.look(1121)


def test_the_same_complaint_at_another_time_is_no_progress(tmp_path):
    watch = Watch(tmp_path, "the node", patience=120, now=0)
    say(tmp_path, "kubelet", "E0102 04:00:01.5   77 cannot start sandbox 3fa9c\n")
    watch.look(1)
    say(tmp_path, "kubelet", "E0102 04:02:01.7  123 cannot start sandbox b07ed\n")
    with pytest.raises(UserError, match="no progress"):
        watch.look(122)


def test_a_node_that_talks_for_ever_is_given_up_on_too(tmp_path):
    watch = Watch(tmp_path, "the node", patience=120, now=0)
    say(tmp_path, "kubelet", "something new\n")
    with pytest.raises(UserError, match=r"Waited 30 min for the node\."):
        watch.look(1801)


def test_a_program_that_keeps_exiting_fails_the_wait_at_once_with_its_own_words(tmp_path):
    say(tmp_path, "supervisor", "kubelet exited\n" * 9)  # long ago
    watch = Watch(tmp_path, "the node", patience=120, now=0)
    say(tmp_path, "etcd", "no space left on device\n")
    say(tmp_path, "supervisor", "etcd exited\n" * 4 + "kubelet exited\netcd ex")
    watch.look(12)
    say(tmp_path, "supervisor", "ited\n")
    with pytest.raises(UserError, match=r"(?s)etcd keeps exiting.*no space left on device"):
        watch.look(15)


@pytest.mark.parametrize(
    ("containerd", "crun", "chosen"),
    [
        ("github.com/containerd/containerd 1.6.20~ds1 1.6.20~ds1-1+deb12u1", "1.8.1", "crun"),
        ("github.com/containerd/containerd 1.7.28 ", "1.14.1", "crun"),
        ("github.com/containerd/containerd/v2 2.2.1 ", "1.14.1", "runc"),
        ("github.com/containerd/containerd/v2 v2.0.0 207ad711", "1.14.2", "runc"),
        ("github.com/containerd/containerd/v2 2.2.1 ", "0.17", "runc"),
        ("github.com/containerd/containerd/v2 2.2.1 ", "1.14.3", "crun"),
        ("github.com/containerd/containerd/v2 2.1.9+ds1 2.1.9+ds1-5", "1.21", "crun"),
    ],
)
def test_runc_stands_in_only_where_crun_would_refuse_containerds_containers(containerd, crun, chosen):
    assert suitable(f"containerd {containerd}\n", f"crun version {crun}\nspec: 1.0.0\n") == chosen
