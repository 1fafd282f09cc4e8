//! The EE's multiplier: radix-4 Booth rows, reduced by a tree of full adders.
//!
//! The columns below 15 are never added up, so one carry into column 15 can be lost. Only the part
//! of the tree that decides this is modelled, since the rest is exact. The wiring was established
//! by the contributors to PCSX2's pull request 12001.

use Rank::{P, Q, R, S, T, U};
use Wires::{Carries, Owed, OwedPlusLowestBit, Row, RowBit, RowFrom, Sums};

use super::carry_save::CarrySave;

/// The final adder's lowest column.
const FIRST_ADDED: u32 = 15;
/// The lowest column that can reach a float's 24 bits.
pub(super) const FIRST_KEPT: u32 = 23;

/// A rank of full adders.
#[derive(Clone, Copy)]
enum Rank {
    P,
    Q,
    R,
    S,
    T,
    U,
}

/// Where some columns of a rank's input come from.
#[derive(Clone, Copy)]
enum Wires {
    Row(u32),
    /// A row, from this column up.
    RowFrom(u32, u32),
    /// A row, at this column only.
    RowBit(u32, u32),
    /// The bit that a negative row owes at its lowest column.
    Owed(u32),
    /// The two-bit sum of that bit and the row's own.
    OwedPlusLowestBit(u32),
    Sums(Rank),
    Carries(Rank),
}

/// The three inputs of each rank. The wires of one input never share a column.
#[rustfmt::skip]
const TREE: [(Rank, [&[Wires]; 3]); 6] = [
    (P, [&[Row(1)],                       &[Row(2)],         &[Row(3)]]),
    (Q, [&[RowFrom(4, 11)],               &[RowFrom(5, 12)], &[Row(6)]]),
    (R, [&[Row(0)],                       &[Sums(P)],        &[Carries(P)]]),
    (S, [&[Row(7), OwedPlusLowestBit(5)], &[Sums(Q)],        &[Carries(Q), Owed(6), RowBit(5, 11)]]),
    (T, [&[Carries(R)],                   &[Sums(S)],        &[Carries(S)]]),
    (U, [&[Sums(R)],                      &[Sums(T)],        &[Carries(T)]]),
];

/// The product of two 24-bit significands, from column [`FIRST_KEPT`] up.
pub(super) fn multiply(a: u32, b: u32) -> u32 {
    let exact = u64::from(a) * u64::from(b);
    let kept = exact >> FIRST_KEPT;
    // In 255 products of 256, a lost carry would change only columns that are cut off.
    let carry_matters = exact.wrapping_sub(1 << FIRST_ADDED) >> FIRST_KEPT != kept;
    (if carry_matters { product(a, b) >> FIRST_KEPT } else { kept }) as u32
}

/// The whole product, as the circuit gives it.
fn product(a: u32, b: u32) -> u64 {
    let exact = u64::from(a) * u64::from(b);
    let added = Circuit::new(a, b).final_inputs().total_from(FIRST_ADDED);
    let lost_carry = ((exact >> FIRST_ADDED) ^ added as u64) & 1;
    exact - (lost_carry << FIRST_ADDED)
}

struct Circuit {
    a: u32,
    b: u32,
    outputs: [CarrySave; TREE.len()],
}

impl Circuit {
    fn new(a: u32, b: u32) -> Self {
        Self { a, b, outputs: Default::default() }
    }

    /// The two words that reach the final adder.
    fn final_inputs(mut self) -> CarrySave {
        for (rank, inputs) in TREE {
            let words = inputs.map(|input| input.iter().map(|&wires| self.read(wires)).sum());
            self.outputs[rank as usize] = CarrySave::add(words);
        }
        let CarrySave { sums, carries } = self.outputs[U as usize];
        CarrySave { sums, carries: carries.wrapping_add(self.read(Owed(7))) }
    }

    fn read(&self, wires: Wires) -> u32 {
        match wires {
            Row(row) => self.row(row),
            RowFrom(row, column) => self.row(row) & u32::MAX << column,
            RowBit(row, column) => self.row(row) & 1 << column,
            Owed(row) => u32::from(self.digit(row) < 0) << (2 * row),
            OwedPlusLowestBit(row) => self.read(Owed(row)) + self.read(RowBit(row, 2 * row)),
            Sums(rank) => self.outputs[rank as usize].sums,
            Carries(rank) => self.outputs[rank as usize].carries,
        }
    }

    /// A Booth digit of `b`, from -2 to 2.
    fn digit(&self, row: u32) -> i32 {
        let [below, low, high] = [0, 1, 2].map(|bit| (self.b << 1 >> (2 * row + bit) & 1) as i32);
        below + low - 2 * high
    }

    /// The digit's size times `a`, inverted if the digit is negative.
    fn row(&self, row: u32) -> u32 {
        let digit = self.digit(row);
        let multiple = digit.unsigned_abs() * self.a;
        (if digit < 0 { !multiple } else { multiple }) << (2 * row)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn skipping_the_tree_changes_no_product() {
        let mut random = fastrand::Rng::with_seed(1);
        let mut shortened = 0;
        for _ in 0..100_000 {
            let [a, b] = [(); 2].map(|()| random.u32(1 << 23..1 << 24));
            let plain = product(a, b) >> FIRST_KEPT;
            assert_eq!(u64::from(multiply(a, b)), plain, "{a:#x} * {b:#x}");
            shortened += u32::from(plain != (u64::from(a) * u64::from(b)) >> FIRST_KEPT);
        }
        assert!(shortened > 0, "no lost carry reached a kept column");
    }
}
