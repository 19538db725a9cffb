// The instructions that touch memory or a general register, whose effects must be known, and those that came
// after POWER7, which capstone 4 lacks or takes for others. The rest of the vector instructions are
// capstone's.

#include "arch/ppc64le/encoding.h"
#include "arch/ppc64le/operands.h"

namespace perfsift::arch::ppc64le {
namespace {

using enum Transfer::Data;

// The manual's forms, by where they keep the second part of the opcode.
constexpr uint32_t d(uint32_t first, uint32_t low_bits = 0) { return first << 26 | low_bits; }
constexpr uint32_t x(uint32_t first, uint32_t second, uint32_t in_ra = 0) {
  return d(first, second << 1 | in_ra << 16);
}
constexpr uint32_t x(uint32_t second) { return x(indexed_opcode, second); }
constexpr uint32_t vx(uint32_t second, uint32_t in_ra = 0) { return d(4, second | in_ra << 16); }
constexpr uint32_t xx2(uint32_t second, uint32_t in_ra = 0) { return d(60, second << 2 | in_ra << 16); }
constexpr uint32_t xx3(uint32_t second) { return d(60, second << 3); }
constexpr uint32_t spr(uint32_t second, uint32_t number) {
  return x(second) | (number & 31) << 16 | number >> 5 << 11;
}
constexpr uint32_t wide = 1 << 21;  // in a comparison

constexpr bool same_rs_rb(uint32_t word) { return rt(word) == rb(word); }
constexpr bool same_ra_rb(uint32_t word) { return ra(word) == rb(word); }
constexpr bool same_three(uint32_t word) { return same_rs_rb(word) && same_ra_rb(word); }
constexpr bool same_xa_xb(uint32_t word) {
  return same_ra_rb(word) && field(word, 2, 1) == field(word, 1, 1);
}

// clang-format off
constexpr Opcode opcodes[] = {
    // Loads and stores.
    {d(34), "lbz rt,d(ra0)", loads(1)}, {d(35), "lbzu rt,d(wa)", loads(1)},
    {d(40), "lhz rt,d(ra0)", loads(2)}, {d(41), "lhzu rt,d(wa)", loads(2)},
    {d(42), "lha rt,d(ra0)", loads(2)}, {d(43), "lhau rt,d(wa)", loads(2)},
    {d(32), "lwz rt,d(ra0)", loads(4)}, {d(33), "lwzu rt,d(wa)", loads(4)},
    {d(58), "ld rt,ds(ra0)", loads(8)}, {d(58, 1), "ldu rt,ds(wa)", loads(8)},
    {d(58, 2), "lwa rt,ds(ra0)", loads(4)}, {d(56), "lq rt,dq(ra0)", loads(16)},
    {d(38), "stb rs,d(ra0)", stores(1)}, {d(39), "stbu rs,d(wa)", stores(1)},
    {d(44), "sth rs,d(ra0)", stores(2)}, {d(45), "sthu rs,d(wa)", stores(2)},
    {d(36), "stw rs,d(ra0)", stores(4)}, {d(37), "stwu rs,d(wa)", stores(4)},
    {d(62), "std rs,ds(ra0)", stores(8)}, {d(62, 1), "stdu rs,ds(wa)", stores(8)},
    {d(62, 2), "stq rs,ds(ra0)", stores(16)},
    {d(48), "lfs ft,d(ra0)", loads(4, Float)}, {d(49), "lfsu ft,d(wa)", loads(4, Float)},
    {d(50), "lfd ft,d(ra0)", loads(8, Other)}, {d(51), "lfdu ft,d(wa)", loads(8, Other)},
    {d(52), "stfs ft,d(ra0)", stores(4, Float)}, {d(53), "stfsu ft,d(wa)", stores(4, Float)},
    {d(54), "stfd ft,d(ra0)", stores(8, Other)}, {d(55), "stfdu ft,d(wa)", stores(8, Other)},
    {d(57, 2), "lxsd vt,ds(ra0)", loads(8, Other)}, {d(61, 2), "stxsd vt,ds(ra0)", stores(8, Other)},
    {d(57, 3), "lxssp vt,ds(ra0)", loads(4, Float)}, {d(61, 3), "stxssp vt,ds(ra0)", stores(4, Float)},
    {d(61, 1), "lxv xtq,dq(ra0)", loads(16, Other)}, {d(61, 5), "stxv xtq,dq(ra0)", stores(16, Other)},
    {d(6), "lxvp xtp,dq(ra0)", loads(32, Other)}, {d(6, 1), "stxvp xtp,dq(ra0)", stores(32, Other)},

    // Arithmetic with a constant.
    {d(14), "li rt,si"}, {d(14), "addi rt,ra,d"}, {d(15), "lis rt,si"}, {d(15), "addis rt,ra,d"},
    {d(7), "mulli rt,ra,si"}, {d(8), "subfic rt,ra,si"}, {d(12), "addic rt,ra,si"},
    {d(13), "addic. rt,ra,si"},
    {d(10), "cmplwi bf?,ra,ui"}, {d(10, wide), "cmpldi bf?,ra,ui"}, {d(11), "cmpwi bf?,ra,si"},
    {d(11, wide), "cmpdi bf?,ra,si"},
    {d(24), "nop"}, {d(24), "ori wa,rs,ui"}, {d(25), "oris wa,rs,ui"}, {d(26), "xnop"},
    {d(26), "xori wa,rs,ui"}, {d(27), "xoris wa,rs,ui"},
    {d(28), "andi. wa,rs,ui"}, {d(29), "andis. wa,rs,ui"}, {x(19, 2), "lnia rt"}, {x(19, 2), "addpcis rt,dx"},

    // Rotations, and the shifts and masks that they stand for.
    {d(20), "rlwimi{.} wa,rs,sh,mb,me"},
    {d(21, 31 << 1), "rotlwi{.} wa,rs,sh"}, {d(21, 31 << 1), "clrlwi{.} wa,rs,mb"},
    {d(21), "clrrwi{.} wa,rs,31-me"},
    {d(21), "slwi{.}{=me} wa,rs,sh", {}, [](uint32_t word) { return rb(word) + field(word, 1, 5) == 31; }},
    {d(21, 31 << 1), "srwi{.}{=b} wa,rs,mb", {},
     [](uint32_t word) { return rb(word) + field(word, 6, 5) == 32; }},
    {d(21), "rlwinm{.} wa,rs,sh,mb,me"}, {d(23, 31 << 1), "rotlw{.} wa,rs,rb"},
    {d(23), "rlwnm{.} wa,rs,rb,mb,me"},
    {d(30), "rotldi{.} wa,rs,sh6"}, {d(30), "clrldi{.} wa,rs,mb6"},
    {d(30), "srdi{.}{=sh6} wa,rs,mb6", {},
     [](uint32_t word) { return wide_shift(word) + wide_mask_edge(word) == 64; }},
    {d(30), "rldicl{.} wa,rs,sh6,mb6"}, {d(30, 4), "clrrdi{.} wa,rs,63-me6"},
    {d(30, 4), "sldi{.}{=mb6} wa,rs,sh6", {},
     [](uint32_t word) { return wide_shift(word) + wide_mask_edge(word) == 63; }},
    {d(30, 4), "rldicr{.} wa,rs,sh6,mb6"}, {d(30, 8), "rldic{.} wa,rs,sh6,mb6"},
    {d(30, 12), "rldimi{.} wa,rs,sh6,mb6"},
    {d(30, 16), "rotld{.} wa,rs,rb"}, {d(30, 16), "rldcl{.} wa,rs,rb,mb6"},
    {d(30, 18), "rldcr{.} wa,rs,rb,mb6"},

    // Hints at the thread's priority, and logic.
    {x(444) | 26 * 0x210800, "miso"}, {x(444) | 27 * 0x210800, "yield"}, {x(444) | 29 * 0x210800, "mdoio"},
    {x(444) | 30 * 0x210800, "mdoom"},
    {x(444), "mr{.}{=b} wa,rs", {}, same_rs_rb}, {x(444), "or{.} wa,rs,rb"},
    {x(124), "not{.}{=b} wa,rs", {}, same_rs_rb}, {x(124), "nor{.} wa,rs,rb"},
    {x(28), "and{.} wa,rs,rb"}, {x(60), "andc{.} wa,rs,rb"}, {x(284), "eqv{.} wa,rs,rb"},
    {x(316), "xor{.} wa,rs,rb"},
    {x(412), "orc{.} wa,rs,rb"}, {x(476), "nand{.} wa,rs,rb"},
    {x(24), "slw{.} wa,rs,rb"}, {x(27), "sld{.} wa,rs,rb"}, {x(536), "srw{.} wa,rs,rb"},
    {x(539), "srd{.} wa,rs,rb"},
    {x(792), "sraw{.} wa,rs,rb"}, {x(794), "srad{.} wa,rs,rb"}, {x(824), "srawi{.} wa,rs,sh"},
    {x(826), "sradi{.} wa,rs,sh6"},
    {x(890), "extswsli{.} wa,rs,sh6"}, {x(954), "extsb{.} wa,rs"}, {x(922), "extsh{.} wa,rs"},
    {x(986), "extsw{.} wa,rs"},
    {x(26), "cntlzw{.} wa,rs"}, {x(58), "cntlzd{.} wa,rs"}, {x(538), "cnttzw{.} wa,rs"},
    {x(570), "cnttzd{.} wa,rs"},
    {x(122), "popcntb wa,rs"}, {x(378), "popcntw wa,rs"}, {x(506), "popcntd wa,rs"}, {x(154), "prtyw wa,rs"},
    {x(186), "prtyd wa,rs"},
    {x(508), "cmpb wa,rs,rb"}, {x(252), "bpermd wa,rs,rb"}, {x(219), "brh wa,rs"}, {x(155), "brw wa,rs"},
    {x(187), "brd wa,rs"},
    {x(156), "pdepd wa,rs,rb"}, {x(188), "pextd wa,rs,rb"}, {x(220), "cfuged wa,rs,rb"},

    // Arithmetic and comparison of registers.
    {x(0), "cmpw bf?,ra,rb"}, {x(0) | wide, "cmpd bf?,ra,rb"}, {x(32), "cmplw bf?,ra,rb"},
    {x(32) | wide, "cmpld bf?,ra,rb"},
    {x(224), "cmpeqb bf,ra,rb"},
    {x(266), "add{o}{.} rt,ra,rb"}, {x(10), "addc{o}{.} rt,ra,rb"}, {x(138), "adde{o}{.} rt,ra,rb"},
    {x(202), "addze{o}{.} rt,ra"}, {x(234), "addme{o}{.} rt,ra"}, {x(104), "neg{o}{.} rt,ra"},
    {x(40), "subf{o}{.} rt,ra,rb"}, {x(8), "subfc{o}{.} rt,ra,rb"}, {x(136), "subfe{o}{.} rt,ra,rb"},
    {x(200), "subfze{o}{.} rt,ra"}, {x(232), "subfme{o}{.} rt,ra"},
    {x(235), "mullw{o}{.} rt,ra,rb"}, {x(233), "mulld{o}{.} rt,ra,rb"}, {x(75), "mulhw{.} rt,ra,rb"},
    {x(11), "mulhwu{.} rt,ra,rb"},
    {x(73), "mulhd{.} rt,ra,rb"}, {x(9), "mulhdu{.} rt,ra,rb"},
    {x(491), "divw{o}{.} rt,ra,rb"}, {x(459), "divwu{o}{.} rt,ra,rb"}, {x(489), "divd{o}{.} rt,ra,rb"},
    {x(457), "divdu{o}{.} rt,ra,rb"},
    {x(427), "divwe{o}{.} rt,ra,rb"}, {x(395), "divweu{o}{.} rt,ra,rb"}, {x(425), "divde{o}{.} rt,ra,rb"},
    {x(393), "divdeu{o}{.} rt,ra,rb"},
    {x(779), "modsw rt,ra,rb"}, {x(267), "moduw rt,ra,rb"}, {x(777), "modsd rt,ra,rb"},
    {x(265), "modud rt,ra,rb"},
    {vx(48), "maddhd rt,ra,rb,rc"}, {vx(49), "maddhdu rt,ra,rb,rc"}, {vx(51), "maddld rt,ra,rb,rc"},
    {x(15), "isellt rt,ra0,rb"}, {x(15 | 1 << 5), "iselgt rt,ra0,rb"}, {x(15 | 2 << 5), "iseleq rt,ra0,rb"},
    {x(15), "isel rt,ra0,rb,bc"},
    {x(128), "setb rt,bfa"}, {x(384), "setbc rt,ba"}, {x(416), "setbcr rt,ba"}, {x(448), "setnbc rt,ba"},
    {x(480), "setnbcr rt,ba"},
    {x(755), "darn rt,l"},

    // Special registers.
    {spr(339, 8), "mflr rt"}, {spr(467, 8), "mtlr rs"}, {spr(339, 9), "mfctr rt"}, {spr(467, 9), "mtctr rs"},
    {spr(339, 1), "mfxer rt"}, {spr(467, 1), "mtxer rs"}, {spr(339, 13), "mfuamr rt"},
    {spr(467, 13), "mtuamr rs"},
    {spr(339, 256), "mfvrsave rt"}, {spr(467, 256), "mtvrsave rs"}, {spr(339, 268), "mftb rt"},
    {x(339), "mfspr rt,spr"}, {x(467), "mtspr spr,rs"}, {x(83), "mfmsr rt"}, {x(178), "mtmsrd rs,l?"},
    {x(19), "mfcr rt"}, {x(19) | 1 << 20, "mfocrf rt,fxm"},
    {x(144) | 0xff << 12, "mtcr rs"}, {x(144), "mtcrf fxm,rs"}, {x(144) | 1 << 20, "mtocrf fxm,rs"},
    {x(51), "mffprd wa,ft"}, {x(51) | 1, "mfvrd wa,vt"}, {x(115), "mffprwz wa,ft"},
    {x(115) | 1, "mfvrwz wa,vt"},
    {x(179), "mtfprd ft,ra"}, {x(179) | 1, "mtvrd vt,ra"}, {x(211), "mtfprwa ft,ra"},
    {x(211) | 1, "mtvrwa vt,ra"},
    {x(243), "mtfprwz ft,ra"}, {x(243) | 1, "mtvrwz vt,ra"},
    {x(307), "mfvsrld wa,xt"}, {x(403), "mtvsrws xt,ra"}, {x(435), "mtvsrdd xt,ra0,rb"},

    // Indexed loads and stores.
    {x(87), "lbzx rt,ra0,rb", loads(1)}, {x(119), "lbzux rt,wa,rb", loads(1)},
    {x(279), "lhzx rt,ra0,rb", loads(2)}, {x(311), "lhzux rt,wa,rb", loads(2)},
    {x(343), "lhax rt,ra0,rb", loads(2)}, {x(375), "lhaux rt,wa,rb", loads(2)},
    {x(23), "lwzx rt,ra0,rb", loads(4)}, {x(55), "lwzux rt,wa,rb", loads(4)},
    {x(341), "lwax rt,ra0,rb", loads(4)}, {x(373), "lwaux rt,wa,rb", loads(4)},
    {x(21), "ldx rt,ra0,rb", loads(8)}, {x(53), "ldux rt,wa,rb", loads(8)},
    {x(215), "stbx rs,ra0,rb", stores(1)}, {x(247), "stbux rs,wa,rb", stores(1)},
    {x(407), "sthx rs,ra0,rb", stores(2)}, {x(439), "sthux rs,wa,rb", stores(2)},
    {x(151), "stwx rs,ra0,rb", stores(4)}, {x(183), "stwux rs,wa,rb", stores(4)},
    {x(149), "stdx rs,ra0,rb", stores(8)}, {x(181), "stdux rs,wa,rb", stores(8)},
    {x(790), "lhbrx rt,ra0,rb", loads(2)}, {x(918), "sthbrx rs,ra0,rb", stores(2)},
    {x(534), "lwbrx rt,ra0,rb", loads(4)}, {x(662), "stwbrx rs,ra0,rb", stores(4)},
    {x(532), "ldbrx rt,ra0,rb", loads(8)}, {x(660), "stdbrx rs,ra0,rb", stores(8)},
    {x(52), "lbarx rt,ra0,rb,eh?", loads(1)}, {x(694) | 1, "stbcx. rs,ra0,rb", stores(1)},
    {x(116), "lharx rt,ra0,rb,eh?", loads(2)}, {x(726) | 1, "sthcx. rs,ra0,rb", stores(2)},
    {x(20), "lwarx rt,ra0,rb,eh?", loads(4)}, {x(150) | 1, "stwcx. rs,ra0,rb", stores(4)},
    {x(84), "ldarx rt,ra0,rb,eh?", loads(8)}, {x(214) | 1, "stdcx. rs,ra0,rb", stores(8)},
    {x(276), "lqarx rt,ra0,rb,eh?", loads(16)}, {x(182) | 1, "stqcx. rs,ra0,rb", stores(16)},
    {x(535), "lfsx ft,ra0,rb", loads(4, Float)}, {x(567), "lfsux ft,wa,rb", loads(4, Float)},
    {x(599), "lfdx ft,ra0,rb", loads(8, Other)}, {x(631), "lfdux ft,wa,rb", loads(8, Other)},
    {x(663), "stfsx ft,ra0,rb", stores(4, Float)}, {x(695), "stfsux ft,wa,rb", stores(4, Float)},
    {x(727), "stfdx ft,ra0,rb", stores(8, Other)}, {x(759), "stfdux ft,wa,rb", stores(8, Other)},
    {x(855), "lfiwax ft,ra0,rb", loads(4, Other)}, {x(887), "lfiwzx ft,ra0,rb", loads(4, Other)},
    {x(983), "stfiwx ft,ra0,rb", stores(4, Other)},
    {x(103), "lvx vt,ra0,rb", loads(16, Other)}, {x(231), "stvx vt,ra0,rb", stores(16, Other)},
    {x(359), "lvxl vt,ra0,rb", loads(16, Other)}, {x(487), "stvxl vt,ra0,rb", stores(16, Other)},
    {x(7), "lvebx vt,ra0,rb", loads(1, Other)}, {x(135), "stvebx vt,ra0,rb", stores(1, Other)},
    {x(39), "lvehx vt,ra0,rb", loads(2, Other)}, {x(167), "stvehx vt,ra0,rb", stores(2, Other)},
    {x(71), "lvewx vt,ra0,rb", loads(4, Other)}, {x(199), "stvewx vt,ra0,rb", stores(4, Other)},
    {x(6), "lvsl vt,ra0,rb"}, {x(38), "lvsr vt,ra0,rb"},
    {x(844), "lxvd2x xt,ra0,rb", loads(16, Other)}, {x(972), "stxvd2x xt,ra0,rb", stores(16, Other)},
    {x(780), "lxvw4x xt,ra0,rb", loads(16, Other)}, {x(908), "stxvw4x xt,ra0,rb", stores(16, Other)},
    {x(812), "lxvh8x xt,ra0,rb", loads(16, Other)}, {x(940), "stxvh8x xt,ra0,rb", stores(16, Other)},
    {x(876), "lxvb16x xt,ra0,rb", loads(16, Other)}, {x(1004), "stxvb16x xt,ra0,rb", stores(16, Other)},
    {x(268), "lxvx xt,ra0,rb", loads(16, Other)}, {x(396), "stxvx xt,ra0,rb", stores(16, Other)},
    {x(333), "lxvpx xtp,ra0,rb", loads(32, Other)}, {x(461), "stxvpx xtp,ra0,rb", stores(32, Other)},
    {x(588), "lxsdx xt,ra0,rb", loads(8, Other)}, {x(716), "stxsdx xt,ra0,rb", stores(8, Other)},
    {x(524), "lxsspx xt,ra0,rb", loads(4, Float)}, {x(652), "stxsspx xt,ra0,rb", stores(4, Float)},
    {x(781), "lxsibzx xt,ra0,rb", loads(1, Other)}, {x(909), "stxsibx xt,ra0,rb", stores(1, Other)},
    {x(813), "lxsihzx xt,ra0,rb", loads(2, Other)}, {x(941), "stxsihx xt,ra0,rb", stores(2, Other)},
    {x(12), "lxsiwzx xt,ra0,rb", loads(4, Other)}, {x(76), "lxsiwax xt,ra0,rb", loads(4, Other)},
    {x(140), "stxsiwx xt,ra0,rb", stores(4, Other)},
    {x(332), "lxvdsx xt,ra0,rb", loads(8, Other)}, {x(364), "lxvwsx xt,ra0,rb", loads(4, Other)},
    // These have a length in rb.
    {x(269), "lxvl xt,ra0,rb", loads(0, Other)}, {x(397), "stxvl xt,ra0,rb", stores(0, Other)},
    {x(301), "lxvll xt,ra0,rb", loads(0, Other)}, {x(429), "stxvll xt,ra0,rb", stores(0, Other)},

    // Caches, barriers, traps and the condition register.
    {x(278), "dcbtct ra0,rb,th?", {}, [](uint32_t word) { return rt(word) < 8; }},
    {x(278) | 8 << 21, "dcbtds ra0,rb"}, {x(278) | 16 << 21, "dcbtt ra0,rb"}, {x(278), "dcbt ra0,rb,to"},
    {x(246), "dcbtstct ra0,rb,th?", {}, [](uint32_t word) { return rt(word) < 8; }},
    {x(246), "dcbtst ra0,rb,to"},
    {x(1014), "dcbz ra0,rb"}, {x(86), "dcbf ra0,rb"}, {x(54), "dcbst ra0,rb"}, {x(982), "icbi ra0,rb"},
    {x(598), "hwsync"}, {x(598) | 1 << 21, "lwsync"}, {x(598) | 2 << 21, "ptesync"}, {x(854), "eieio"},
    {x(19, 150), "isync"},
    {x(4) | 31 << 21, "trap"}, {x(4), "tw to,ra,rb"}, {x(68), "td to,ra,rb"},
    {d(3, 4 << 21), "tweqi ra,si"}, {d(3, 24 << 21), "twnei ra,si"}, {d(3, 1 << 21), "twlgti ra,si"},
    {d(3, 31 << 21), "twui ra,si"}, {d(3), "twi to,ra,si"},
    {d(2, 4 << 21), "tdeqi ra,si"}, {d(2, 24 << 21), "tdnei ra,si"}, {d(2), "tdi to,ra,si"},
    {d(17, 2), "sc"}, {d(17, 2), "sc lev"}, {d(17, 1), "scv lev"}, {x(0, 256), "attn"}, {x(19, 18), "rfid"},
    {x(19, 82), "rfscv"}, {x(19, 274), "hrfid"},
    {x(19, 0), "mcrf bf,bfa"},
    {x(19, 449), "crmove{=b} bt,ba", {}, same_ra_rb}, {x(19, 449), "cror bt,ba,bb"},
    {x(19, 33), "crnot{=b} bt,ba", {}, same_ra_rb}, {x(19, 33), "crnor bt,ba,bb"},
    {x(19, 193), "crclr{=a}{=b} bt", {}, same_three}, {x(19, 193), "crxor bt,ba,bb"},
    {x(19, 289), "crset{=a}{=b} bt", {}, same_three}, {x(19, 289), "creqv bt,ba,bb"},
    {x(19, 129), "crandc bt,ba,bb"}, {x(19, 225), "crnand bt,ba,bb"}, {x(19, 257), "crand bt,ba,bb"},
    {x(19, 417), "crorc bt,ba,bb"},

    // Floating point, where capstone 4 has other operands or nothing.
    {x(63, 0), "fcmpu bf,fa,fb"}, {x(63, 32), "fcmpo bf,fa,fb"}, {x(63, 642), "dcmpuq bf,fa,fb"},
    {x(63, 583), "mffs{.} ft"}, {x(63, 583, 1), "mffsce ft"}, {x(63, 583, 22), "mffscrn ft,fb"},
    {x(63, 583, 23), "mffscrni ft,rm"}, {x(63, 583, 24), "mffsl ft"},
    {x(63, 70), "mtfsb0{.} to"}, {x(63, 38), "mtfsb1{.} to"}, {x(63, 711), "mtfsf{.} flm,fb"},
    {x(63, 838), "fmrgow ft,fa,fb"}, {x(63, 966), "fmrgew ft,fa,fb"},
    // Quadruple precision.
    {x(63, 4), "xsaddqp{odd} vt,va,vb"}, {x(63, 516), "xssubqp{odd} vt,va,vb"},
    {x(63, 36), "xsmulqp{odd} vt,va,vb"}, {x(63, 548), "xsdivqp{odd} vt,va,vb"},
    {x(63, 388), "xsmaddqp{odd} vt,va,vb"}, {x(63, 420), "xsmsubqp{odd} vt,va,vb"},
    {x(63, 452), "xsnmaddqp{odd} vt,va,vb"}, {x(63, 484), "xsnmsubqp{odd} vt,va,vb"},
    {x(63, 100), "xscpsgnqp vt,va,vb"}, {x(63, 676), "xsmaxcqp vt,va,vb"}, {x(63, 740), "xsmincqp vt,va,vb"},
    {x(63, 868), "xsiexpqp vt,va,vb"},
    {x(63, 644), "xscmpuqp bf,va,vb"}, {x(63, 132), "xscmpoqp bf,va,vb"},
    {x(63, 708), "xststdcqp bf,vb,dcmx"}, {x(63, 5), "xsrqpi r,vt,vb,rmc"},
    {x(63, 804, 0), "xsabsqp vt,vb"}, {x(63, 804, 2), "xsxexpqp vt,vb"}, {x(63, 804, 8), "xsnabsqp vt,vb"},
    {x(63, 804, 16), "xsnegqp vt,vb"},
    {x(63, 804, 18), "xsxsigqp vt,vb"}, {x(63, 804, 27), "xssqrtqp{odd} vt,vb"},
    {x(63, 836, 0), "xscvqpuqz vt,vb"}, {x(63, 836, 1), "xscvqpuwz vt,vb"}, {x(63, 836, 2), "xscvudqp vt,vb"},
    {x(63, 836, 3), "xscvuqqp vt,vb"},
    {x(63, 836, 8), "xscvqpsqz vt,vb"}, {x(63, 836, 9), "xscvqpswz vt,vb"},
    {x(63, 836, 10), "xscvsdqp vt,vb"}, {x(63, 836, 11), "xscvsqqp vt,vb"},
    {x(63, 836, 17), "xscvqpudz vt,vb"}, {x(63, 836, 20), "xscvqpdp{odd} vt,vb"},
    {x(63, 836, 22), "xscvdpqp vt,vb"}, {x(63, 836, 25), "xscvqpsdz vt,vb"},

    // Vector-scalar instructions.
    {xx3(146), "xxmr{=xb} xt,xa", {}, same_xa_xb}, {xx3(162), "xxlnot{=xb} xt,xa", {}, same_xa_xb},
    {xx3(170), "xxlorc xt,xa,xb"}, {xx3(178), "xxlnand xt,xa,xb"}, {xx3(186), "xxleqv xt,xa,xb"},
    {xx3(10), "xxspltd{=xb} xt,xa,half", {}, [](uint32_t word) { return same_xa_xb(word) && field(word, 8, 2) % 3 == 0; }},
    {xx3(10 | 2 << 5), "xxswapd{=xb} xt,xa", {}, same_xa_xb},
    {xx3(10), "xxmrghd xt,xa,xb"}, {xx3(10 | 3 << 5), "xxmrgld xt,xa,xb"}, {xx3(10), "xxpermdi xt,xa,xb,dm"},
    {xx3(26), "xxperm xt,xa,xb"}, {xx3(58), "xxpermr xt,xa,xb"}, {x(60, 360), "xxspltib xt,imm8"},
    {xx2(475, 7), "xxbrh xt,xb"}, {xx2(475, 15), "xxbrw xt,xb"}, {xx2(475, 23), "xxbrd xt,xb"},
    {xx2(475, 31), "xxbrq xt,xb"},
    {xx2(165), "xxextractuw xt,xb,uim"}, {xx2(181), "xxinsertw xt,xb,uim"},
    {xx3(0), "xsaddsp xt,xa,xb"}, {xx3(8), "xssubsp xt,xa,xb"}, {xx3(16), "xsmulsp xt,xa,xb"},
    {xx3(24), "xsdivsp xt,xa,xb"},
    {xx3(1), "xsmaddasp xt,xa,xb"}, {xx3(9), "xsmaddmsp xt,xa,xb"}, {xx3(17), "xsmsubasp xt,xa,xb"},
    {xx3(25), "xsmsubmsp xt,xa,xb"},
    {xx3(129), "xsnmaddasp xt,xa,xb"}, {xx3(137), "xsnmaddmsp xt,xa,xb"}, {xx3(145), "xsnmsubasp xt,xa,xb"},
    {xx3(153), "xsnmsubmsp xt,xa,xb"},
    {xx3(128), "xsmaxcdp xt,xa,xb"}, {xx3(136), "xsmincdp xt,xa,xb"},
    {xx3(3), "xscmpeqdp xt,xa,xb"}, {xx3(11), "xscmpgtdp xt,xa,xb"}, {xx3(19), "xscmpgedp xt,xa,xb"},
    {xx2(11), "xssqrtsp xt,xb"}, {xx2(281), "xsrsp xt,xb"}, {xx2(267), "xscvdpspn xt,xb"},
    {xx2(331), "xscvspdpn xt,xb"},
    {xx2(312), "xscvsxdsp xt,xb"}, {xx2(296), "xscvuxdsp xt,xb"}, {xx2(362), "xststdcdp bf,xb,dcmx"},
    {xx2(298), "xststdcsp bf,xb,dcmx"},
    {xx2(347, 0), "xsxexpdp rt,xb"}, {xx2(347, 1), "xsxsigdp rt,xb"}, {x(60, 918), "xsiexpdp xt,ra,rb"},

    // Vector instructions.
    {vx(1156), "vmr{=b} vt,va", {}, same_ra_rb}, {vx(1284), "vnot{=b} vt,va", {}, same_ra_rb},
    {vx(1348), "vorc vt,va,vb"}, {vx(1412), "vnand vt,va,vb"}, {vx(1668), "veqv vt,va,vb"},
    {vx(192), "vaddudm vt,va,vb"}, {vx(1216), "vsubudm vt,va,vb"}, {vx(256), "vadduqm vt,va,vb"},
    {vx(1280), "vsubuqm vt,va,vb"},
    {vx(137), "vmuluwm vt,va,vb"}, {vx(457), "vmulld vt,va,vb"}, {vx(136), "vmulouw vt,va,vb"},
    {vx(648), "vmuleuw vt,va,vb"},
    {vx(392), "vmulosw vt,va,vb"}, {vx(904), "vmulesw vt,va,vb"},
    {vx(194), "vmaxud vt,va,vb"}, {vx(450), "vmaxsd vt,va,vb"}, {vx(706), "vminud vt,va,vb"},
    {vx(962), "vminsd vt,va,vb"},
    {vx(196), "vrld vt,va,vb"}, {vx(1476), "vsld vt,va,vb"}, {vx(1732), "vsrd vt,va,vb"},
    {vx(964), "vsrad vt,va,vb"},
    {vx(199), "vcmpequd{v.} vt,va,vb"}, {vx(711), "vcmpgtud{v.} vt,va,vb"},
    {vx(967), "vcmpgtsd{v.} vt,va,vb"},
    {vx(7), "vcmpneb{v.} vt,va,vb"}, {vx(71), "vcmpneh{v.} vt,va,vb"}, {vx(135), "vcmpnew{v.} vt,va,vb"},
    {vx(263), "vcmpnezb{v.} vt,va,vb"}, {vx(327), "vcmpnezh{v.} vt,va,vb"},
    {vx(391), "vcmpnezw{v.} vt,va,vb"},
    {vx(1102), "vpkudum vt,va,vb"}, {vx(1614), "vupkhsw vt,vb"}, {vx(1742), "vupklsw vt,vb"},
    {vx(1932), "vmrgew vt,va,vb"}, {vx(1676), "vmrgow vt,va,vb"},
    {vx(1292), "vgbbd vt,vb"}, {vx(1356), "vbpermq vt,va,vb"}, {vx(59), "vpermr vt,va,vb,vc"},
    {vx(45), "vpermxor vt,va,vb,vc"},
    {vx(1794), "vclzb vt,vb"}, {vx(1858), "vclzh vt,vb"}, {vx(1922), "vclzw vt,vb"},
    {vx(1986), "vclzd vt,vb"},
    {vx(1795), "vpopcntb vt,vb"}, {vx(1859), "vpopcnth vt,vb"}, {vx(1923), "vpopcntw vt,vb"},
    {vx(1987), "vpopcntd vt,vb"},
    {vx(1160), "vpmsumw vt,va,vb"}, {vx(1224), "vpmsumd vt,va,vb"}, {vx(1288), "vcipher vt,va,vb"},
    {vx(1289), "vcipherlast vt,va,vb"},
    {vx(1352), "vncipher vt,va,vb"}, {vx(1353), "vncipherlast vt,va,vb"},
    {vx(1538, 0), "vclzlsbb rt,vb"}, {vx(1538, 1), "vctzlsbb rt,vb"}, {vx(1538, 6), "vnegw vt,vb"},
    {vx(1538, 7), "vnegd vt,vb"},
    {vx(1538, 16), "vextsb2w vt,vb"}, {vx(1538, 17), "vextsh2w vt,vb"}, {vx(1538, 24), "vextsb2d vt,vb"},
    {vx(1538, 25), "vextsh2d vt,vb"}, {vx(1538, 26), "vextsw2d vt,vb"},
    {vx(1602, 8), "vextractbm rt,vb"}, {vx(1602, 9), "vextracthm rt,vb"}, {vx(1602, 10), "vextractwm rt,vb"},
    {vx(1602, 11), "vextractdm rt,vb"},
    {vx(1549), "vextublx rt,ra,vb"}, {vx(1613), "vextuhlx rt,ra,vb"}, {vx(1677), "vextuwlx rt,ra,vb"},
    {vx(1805), "vextubrx rt,ra,vb"}, {vx(1869), "vextuhrx rt,ra,vb"}, {vx(1933), "vextuwrx rt,ra,vb"},
};

// What follows a prefix that only widens its displacement.
constexpr Opcode widened_opcodes[] = {
    {d(14), "paddi rt,ra0,d"},
    {d(34), "plbz rt,d(ra0)", loads(1)}, {d(38), "pstb rs,d(ra0)", stores(1)},
    {d(40), "plhz rt,d(ra0)", loads(2)}, {d(42), "plha rt,d(ra0)", loads(2)},
    {d(44), "psth rs,d(ra0)", stores(2)},
    {d(32), "plwz rt,d(ra0)", loads(4)}, {d(36), "pstw rs,d(ra0)", stores(4)},
    {d(48), "plfs ft,d(ra0)", loads(4, Float)}, {d(52), "pstfs ft,d(ra0)", stores(4, Float)},
    {d(50), "plfd ft,d(ra0)", loads(8, Other)}, {d(54), "pstfd ft,d(ra0)", stores(8, Other)},
};

// After the other prefix of loads and stores, the opcodes have other meanings.
constexpr Opcode renumbered_opcodes[] = {
    {d(41), "plwa rt,d(ra0)", loads(4)},
    {d(57), "pld rt,d(ra0)", loads(8)}, {d(61), "pstd rs,d(ra0)", stores(8)},
    {d(56), "plq rt,d(ra0)", loads(16)}, {d(60), "pstq rs,d(ra0)", stores(16)},
    {d(42), "plxsd vt,d(ra0)", loads(8, Other)}, {d(46), "pstxsd vt,d(ra0)", stores(8, Other)},
    {d(43), "plxssp vt,d(ra0)", loads(4, Float)}, {d(47), "pstxssp vt,d(ra0)", stores(4, Float)},
    {d(50), "plxv xt8,d(ra0)", loads(16, Other)}, {d(54), "pstxv xt8,d(ra0)", stores(16, Other)},
    {d(58), "plxvp xtp,d(ra0)", loads(32, Other)}, {d(62), "pstxvp xtp,d(ra0)", stores(32, Other)},
};
// clang-format on

// Most opcodes are under one primary opcode, and the next bits spread those out.
uint8_t key_of_word(uint32_t word) {
  return static_cast<uint8_t>(primary(word) == indexed_opcode ? 64 + field(word, 2, 4) : primary(word));
}
uint8_t key_after_prefix(uint32_t word) { return static_cast<uint8_t>(primary(word) / 2); }

}  // namespace

const OpcodeTable::Entry* find_opcode(uint32_t word) {
  static const OpcodeTable table(opcodes, operands(), key_of_word);
  return table.find(word);
}

const OpcodeTable::Entry* find_prefixed_opcode(uint32_t prefix, uint32_t word) {
  static const OpcodeTable widened(widened_opcodes, operands(), key_after_prefix);
  static const OpcodeTable renumbered(renumbered_opcodes, operands(), key_after_prefix);
  if (is_relative_prefix(prefix) && ra(word) != 0) return nullptr;
  const uint32_t kind = prefix & 0xffec0000;
  return kind == 0x06000000 ? widened.find(word) : kind == 0x04000000 ? renumbered.find(word) : nullptr;
}

}  // namespace perfsift::arch::ppc64le
