//! Look-up tables, worked out from their formulas at compile time. No float is left at run time.

use core::f64::consts::PI;

macro_rules! table {
    ($length:literal, |$i:ident| $entry:expr) => {{
        let mut table = [0; $length];
        let mut $i = 0;
        while $i < $length {
            table[$i] = $entry as _;
            $i += 1;
        }
        table
    }};
}

/// The sine of up to a quarter turn, given in 4096ths of a turn, by its Taylor series.
const fn sine(angle: f64) -> f64 {
    let radians = angle * PI / 2048.0;
    let (mut sum, mut term, mut power) = (0.0, radians, 1.0);
    while power < 24.0 {
        sum += term;
        term *= -radians * radians / ((power + 1.0) * (power + 2.0));
        power += 2.0;
    }
    sum
}

/// The arctangent of a ratio up to about 1, in 4096ths of a turn, by Euler's series.
const fn arctangent(ratio: f64) -> f64 {
    let scale = 1.0 + ratio * ratio;
    let (mut sum, mut term, mut n) = (0.0, ratio / scale, 2.0);
    while n < 100.0 {
        sum += term;
        term *= n / (n + 1.0) * ratio * ratio / scale;
        n += 2.0;
    }
    sum * 2048.0 / PI
}

/// One quadrant of 4096 sin, both ends included.
pub static SINE: [i16; 1025] = table!(1025, |i| 4096.0 * sine(i as f64) + 0.5);

/// Entry `i` is the greatest sine whose angle rounds to `i` or less.
pub static SINE_LIMITS: [i16; 1024] = table!(1024, |i| 4096.0 * sine(i as f64 + 0.5));

/// The angle nearest to the arctangent of `i / 1024`.
pub static ARCTANGENT: [i16; 1025] = table!(1025, |i| arctangent(i as f64 / 1024.0) + 0.5);

/// `ratan2`'s table. The 0.375 is fitted to the copy that OpenDriver2's PsyCross publishes.
pub static SONY_ARCTANGENT: [i16; 1025] =
    table!(1025, |i| arctangent((i as f64 + 0.375) / 1024.0) + 0.5);

/// The square roots of 1 to 4, in steps of 1/64.
pub static ROOT: [i16; 192] = table!(192, |i| ((64 + i) << 18).isqrt());

/// The inverse square roots of 1 to 4, in steps of 1/64.
pub static INVERSE_ROOT: [i16; 192] = table!(192, |i| ((1 << 30) / (64 + i)).isqrt());
