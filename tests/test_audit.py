import pytest

from audit.cells import cells_of, sections


@pytest.mark.parametrize("section", sections())
def test_claims_hold(section):
    cells = list(cells_of(section, quick=True))
    assert cells
    assert [cell for cell in cells if not cell.holds] == []
