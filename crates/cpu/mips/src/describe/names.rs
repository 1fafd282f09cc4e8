//! The registers of both processors, in the order of their numbers.

use std::sync::LazyLock;

use sameframe_machine::isa::{RegisterId, RegisterInfo};

pub(super) const HI: RegisterId = 32;
pub(super) const LO: RegisterId = 33;
// The R3000A's own. The R5900's are in `r5900::registers`.
pub(super) const SR: RegisterId = 34;
pub(super) const CAUSE: RegisterId = 35;
pub(super) const EPC: RegisterId = 36;
pub(super) const BAD_VADDR: RegisterId = 37;
/// The first of 32 data and 32 control registers.
pub(super) const GTE: RegisterId = 38;

const GENERAL: &str = "zero at v0 v1 a0 a1 a2 a3 t0 t1 t2 t3 t4 t5 t6 t7 \
    s0 s1 s2 s3 s4 s5 s6 s7 t8 t9 k0 k1 gp sp fp ra hi lo";

const GEOMETRY: &str = "vxy0 vz0 vxy1 vz1 vxy2 vz2 rgbc otz ir0 ir1 ir2 ir3 sxy0 sxy1 sxy2 sxyp \
    sz0 sz1 sz2 sz3 rgb0 rgb1 rgb2 res1 mac0 mac1 mac2 mac3 irgb orgb lzcs lzcr \
    rt11rt12 rt13rt21 rt22rt23 rt31rt32 rt33 trx try trz l11l12 l13l21 l22l23 l31l32 l33 \
    rbk gbk bbk lr1lr2 lr3lg1 lg2lg3 lb1lb2 lb3 rfc gfc bfc ofx ofy h dqa dqb zsf3 zsf4 flag";

const FLOATS: &str = "f0 f1 f2 f3 f4 f5 f6 f7 f8 f9 f10 f11 f12 f13 f14 f15 \
    f16 f17 f18 f19 f20 f21 f22 f23 f24 f25 f26 f27 f28 f29 f30 f31 acc fcr31";

const VECTORS: &str = "vf0 vf1 vf2 vf3 vf4 vf5 vf6 vf7 vf8 vf9 vf10 vf11 vf12 vf13 vf14 vf15 \
    vf16 vf17 vf18 vf19 vf20 vf21 vf22 vf23 vf24 vf25 vf26 vf27 vf28 vf29 vf30 vf31";

const VECTOR_CONTROL: &str = "vi0 vi1 vi2 vi3 vi4 vi5 vi6 vi7 vi8 vi9 vi10 vi11 vi12 vi13 vi14 vi15 \
    status mac clipping vi19 r i q vi23 vi24 vi25 tpc cmsar0 fbrst vpu_stat vi30 cmsar1";

pub(super) static R3000: LazyLock<Vec<RegisterInfo>> =
    LazyLock::new(|| list(&[(GENERAL, 32), ("sr cause epc badvaddr", 32), (GEOMETRY, 32)]));

pub(super) static R5900: LazyLock<Vec<RegisterInfo>> = LazyLock::new(|| {
    list(&[
        (GENERAL, 128),
        ("sa sr", 32),
        (FLOATS, 32),
        (VECTORS, 128),
        (VECTOR_CONTROL, 32),
        ("vacc", 128),
    ])
});

fn list(groups: &[(&'static str, u8)]) -> Vec<RegisterInfo> {
    let group = |&(names, bits): &(&'static str, u8)| {
        names.split(' ').map(move |name| RegisterInfo { name, bits })
    };
    groups.iter().flat_map(group).collect()
}
