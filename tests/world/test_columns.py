from hypothesis import given
from hypothesis import strategies as st

from engine.schema.field_types import WholeNumber
from engine.world.columns import Column, RowGroup


@given(st.lists(st.one_of(st.none(), st.integers(0, 5)), max_size=40))
def test_a_group_lists_its_rows_oldest_first_however_seldom_it_is_read(steps):
    """A number adds or removes that row, and None reads the group."""
    serials = Column("serial", WholeNumber())
    serials.reserve(6)
    group, members = RowGroup(serials), []
    for serial, row in enumerate([*steps, None]):
        if row is None:
            assert (group.tolist(), group.count) == (members, len(members))
        elif row in members:
            members.remove(row)
            group.remove([row])
        else:
            serials.put(row, serial)
            members.append(row)
            group.add([row])
