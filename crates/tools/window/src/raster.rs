//! A depth-buffered renderer of flat-lit convex polygons. As in the game, y grows downward.
//!
//! It uses host floats: pictures never feed back into play.

use std::ops::{Add, Mul, Sub};

use sameframe_math::Vector;

use crate::canvas::{Canvas, Colour, INK, mix};

const NEAR: f32 = 60.0;
/// Towards the light.
const SUN: Point = Point::new(-0.42, -0.86, -0.29);
/// Things fade into the horizon's colour between these distances.
pub const HAZE: [f32; 2] = [11_000.0, 30_000.0];
pub const HORIZON: Colour = 0xD2_E6_F5;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Point {
    pub x: f32,
    pub y: f32,
    pub z: f32,
}

impl Point {
    pub const UP: Self = Self::new(0.0, -1.0, 0.0);

    pub const fn new(x: f32, y: f32, z: f32) -> Self {
        Self { x, y, z }
    }

    pub fn dot(self, other: Self) -> f32 {
        self.x * other.x + self.y * other.y + self.z * other.z
    }

    pub fn cross(self, other: Self) -> Self {
        Self::new(
            self.y * other.z - self.z * other.y,
            self.z * other.x - self.x * other.z,
            self.x * other.y - self.y * other.x,
        )
    }

    pub fn length(self) -> f32 {
        self.dot(self).sqrt()
    }

    pub fn unit(self) -> Self {
        self * (1.0 / self.length().max(1e-6))
    }

    pub fn towards(self, other: Self, share: f32) -> Self {
        self + (other - self) * share
    }

    pub fn rounded(self) -> Vector {
        Vector::new(self.x as i32, self.y as i32, self.z as i32)
    }
}

impl From<Vector> for Point {
    fn from(vector: Vector) -> Self {
        Self::new(vector.x as f32, vector.y as f32, vector.z as f32)
    }
}

impl Add for Point {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self::new(self.x + other.x, self.y + other.y, self.z + other.z)
    }
}

impl Sub for Point {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        self + other * -1.0
    }
}

impl Mul<f32> for Point {
    type Output = Self;

    fn mul(self, factor: f32) -> Self {
        Self::new(self.x * factor, self.y * factor, self.z * factor)
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Finish {
    Opaque,
    /// It tints what has been drawn behind it, so it has to be drawn last.
    Glass,
}

pub struct Raster<'a> {
    pub canvas: &'a mut Canvas,
    pub eye: Point,
    /// Right, down and ahead.
    axes: [Point; 3],
    focal_length: f32,
    /// The reciprocal of each pixel's depth, which is linear across a polygon.
    nearness: Vec<f32>,
}

impl<'a> Raster<'a> {
    /// `target` must not be straight above or below `eye`.
    pub fn new(canvas: &'a mut Canvas, eye: Point, target: Point) -> Self {
        let ahead = (target - eye).unit();
        let right = ahead.cross(Point::UP).unit();
        Self {
            eye,
            axes: [right, ahead.cross(right), ahead],
            focal_length: canvas.height as f32 * 0.85,
            nearness: vec![0.0; canvas.pixels.len()],
            canvas,
        }
    }

    fn seen(&self, point: Point) -> Point {
        let [x, y, z] = self.axes.map(|axis| axis.dot(point - self.eye));
        Point::new(x, y, z)
    }

    /// Pixel coordinates, with nearness for z.
    fn flatten(&self, seen: Point) -> Point {
        let scale = self.focal_length / seen.z;
        Point::new(
            self.canvas.width as f32 / 2.0 + seen.x * scale,
            self.canvas.height as f32 / 2.0 + seen.y * scale,
            1.0 / seen.z,
        )
    }

    /// The pixel that a point falls on, if it is in view and nothing more than `slack` nearer hides it.
    pub fn locate(&self, point: Point, slack: f32) -> Option<(i32, i32)> {
        let seen = Some(self.seen(point)).filter(|seen| seen.z >= NEAR)?;
        let at = self.flatten(seen);
        let (x, y) = (at.x.floor() as i32, at.y.floor() as i32);
        let inside = (0..self.canvas.width).contains(&x) && (0..self.canvas.height).contains(&y);
        (inside && self.nearness[(y * self.canvas.width + x) as usize] * (seen.z - slack) <= 1.0)
            .then_some((x, y))
    }

    /// Draws a convex polygon, if the eye is on the side that `normal` points to.
    pub fn face(&mut self, corners: &[Point], normal: Point, colour: Colour, finish: Finish) {
        let Some(&last) = corners.last().filter(|&&on| normal.dot(self.eye - on) > 0.0) else {
            return;
        };
        let mut outline = Vec::new();
        let mut from = self.seen(last);
        for &corner in corners {
            let to = self.seen(corner);
            if (from.z < NEAR) != (to.z < NEAR) {
                outline.push(self.flatten(on_near_plane(from, to)));
            }
            if to.z >= NEAR {
                outline.push(self.flatten(to));
            }
            from = to;
        }
        let shade = 44.0 * (1.0 - normal.unit().dot(SUN));
        let haze = ((last - self.eye).length() - HAZE[0]) / (HAZE[1] - HAZE[0]);
        let lit = mix(mix(colour, INK, shade as u32), HORIZON, (haze.min(1.0) * 256.0) as u32);
        self.fill(&outline, lit, finish);
    }

    fn fill(&mut self, outline: &[Point], colour: Colour, finish: Finish) {
        let (width, height) = (self.canvas.width as f32, self.canvas.height as f32);
        let Some(&last) = outline.last() else { return };
        if outline.iter().all(|at| at.x < 0.0) || outline.iter().all(|at| at.x > width) {
            return;
        }
        // A pixel belongs to the polygon that covers its centre.
        let pixel = |at: f32, most: f32| (at - 0.5).ceil().clamp(0.0, most) as usize;
        let top = outline.iter().fold(f32::MAX, |y, at| y.min(at.y));
        let bottom = outline.iter().fold(f32::MIN, |y, at| y.max(at.y));
        for row in pixel(top, height)..pixel(bottom, height) {
            let y = row as f32 + 0.5;
            let (mut left, mut right) =
                (Point::new(f32::MAX, y, 0.0), Point::new(f32::MIN, y, 0.0));
            let mut from = last;
            for &to in outline {
                // Neighbours walk a shared edge the same way, and so leave no gap.
                let (upper, lower) = if from.y < to.y { (from, to) } else { (to, from) };
                if upper.y <= y && y < lower.y {
                    let at = upper.towards(lower, (y - upper.y) / (lower.y - upper.y));
                    left = if at.x < left.x { at } else { left };
                    right = if at.x > right.x { at } else { right };
                }
                from = to;
            }
            let (start, end) = (pixel(left.x, width), pixel(right.x, width));
            if start >= end {
                continue;
            }
            let step = (right.z - left.z) / (right.x - left.x);
            let mut near = left.z + step * (start as f32 + 0.5 - left.x);
            let first = row * self.canvas.width as usize;
            let pixels = &mut self.canvas.pixels[first + start..first + end];
            for (pixel, nearest) in pixels.iter_mut().zip(&mut self.nearness[first + start..]) {
                if near > *nearest {
                    match finish {
                        Finish::Opaque => (*pixel, *nearest) = (colour, near),
                        Finish::Glass => *pixel = mix(*pixel, colour, 90),
                    }
                }
                near += step;
            }
        }
    }

    /// A line that shows through everything.
    pub fn line(&mut self, from: Point, to: Point, colour: Colour) {
        let (from, to) = (self.seen(from), self.seen(to));
        if from.z < NEAR && to.z < NEAR {
            return;
        }
        let [from, to] = [from, to]
            .map(|end| self.flatten(if end.z < NEAR { on_near_plane(from, to) } else { end }));
        let steps = (to.x - from.x).abs().max((to.y - from.y).abs()).clamp(1.0, 20_000.0).ceil();
        for step in 0..=steps as i32 {
            let at = from.towards(to, step as f32 / steps);
            self.canvas.blend(at.x as i32, at.y as i32, colour, 256);
        }
    }
}

fn on_near_plane(from: Point, to: Point) -> Point {
    Point { z: NEAR, ..from.towards(to, (NEAR - from.z) / (to.z - from.z)) }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Whether the pixels either side of the middle are red, after drawing walls with these depths at
    /// their left and right ends.
    fn redder(walls: &[([f32; 2], Colour)]) -> [bool; 2] {
        let mut canvas = Canvas::new(40, 40);
        let mut raster = Raster::new(&mut canvas, Point::default(), Point::new(0.0, 0.0, 1.0));
        for &([left, right], colour) in walls {
            let corners = [
                (-900.0, -900.0, left),
                (900.0, -900.0, right),
                (900.0, 900.0, right),
                (-900.0, 900.0, left),
            ];
            raster.face(
                &corners.map(|(x, y, z)| Point::new(x, y, z)),
                Point::new(right - left, 0.0, -1800.0),
                colour,
                Finish::Opaque,
            );
        }
        [15, 25].map(|x| canvas.pixels[20 * 40 + x]).map(|pixel| pixel >> 16 > pixel & 255)
    }

    /// By geometry: the walls cross in the middle, and the red one is the nearer on the left.
    #[test]
    fn crossing_walls_hide_each_other_in_either_order() {
        let (red, blue) = (([500.0, 1500.0], 0xFF_00_00), ([1500.0, 500.0], 0x00_00_FF));
        assert_eq!(redder(&[red, blue]), [true, false]);
        assert_eq!(redder(&[blue, red]), [true, false]);
    }

    #[test]
    fn a_wall_that_runs_behind_the_eye_is_clipped_and_still_drawn() {
        assert_eq!(redder(&[([-300.0, 1500.0], 0xFF_00_00)]), [true, true]);
    }
}
