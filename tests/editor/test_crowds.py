import pytest
from graphs import scene

from scenehop import Edit
from scenehop.editor.edit import Step
from scenehop.editor.ise.crowds import may_have_lost_count


@pytest.mark.parametrize(("dogs", "deleted", "again"), [(10, 4, False), (10, 9, True), (60, 20, True), (4, 4, False)])
def test_a_request_is_read_again_only_if_it_ran_through_a_crowd(dogs, deleted, again):
    graph = scene(*["dog"] * dogs)
    edit = Edit(graph.only({*range(deleted, dogs)}), steps=tuple(Step("delete", (id,)) for id in range(deleted)))
    assert may_have_lost_count(graph, edit) is again
