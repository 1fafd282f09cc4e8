"""`sameframe.math`. Sony's figures are those of docs/math.md, recorded from Sony's machine code."""

import pytest
from sameframe import math


def test_sonys_routines_keep_their_errors() -> None:
    body = math.matrix_normal(math.rot_matrix((0, 1430, 0)))
    assert math.apply_matrix_lv(body, (0, 0, 4096)) == (3333, 0, -2394)
    assert math.rot_matrix((0, 1430, 0), old_table=True)[0][2] == 3323
    assert math.vector_normal((1070, -3008, 3858)) == ((877, -2469, 3165), 25077128)
    with pytest.raises(OverflowError):
        math.vector_normal((32767, 32767, 32767))


def test_the_ps2s_floats_have_no_infinity() -> None:
    """By the EE Core User's Manual, a division by zero gives the greatest number."""
    assert (math.Float(1) / 0).bits == 0x7FFF_FFFF
    assert math.Float.from_bits(0x7F80_0000) > 3e38


def test_the_gte_squares_a_vector() -> None:
    """By psx-spx, SQR is the command 0x28, from IR1 to MAC1."""
    gte = math.Gte()
    gte.write_data(9, -7)
    gte.execute(0x28)
    assert gte.read_data(25) == 49
    with pytest.raises(IndexError):
        gte.read_data(32)


def test_rand_is_the_c_standards_example() -> None:
    generator = math.Ps1Rand(1)
    assert [generator.draw() for _ in range(3)] == [16838, 5758, 10113]
