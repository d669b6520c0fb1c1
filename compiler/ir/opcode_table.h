/* The opcode table. Its readers define the macros of a row:
 *
 *     STRUCTURAL(OP, name)
 *     FLOAT_OP(OP, name, operands, result, value, fields of IrOpInfo...)
 *     BITS_OP(OP, name, operands, result, value, fields of IrOpInfo...)
 *
 * The value of the first is a double, which is then rounded. That of the second is bits, then truncated.
 *
 * Types. An operation has one size, N. `f` and `i` are a float and an integer of that size, `l` is such an
 * integer or a boolean, `x` is any of these, `b` is a boolean, `w` and `q` are integers of 32 and 64 bits,
 * and `F` and `I` are a float and an integer of a size of their own.
 *
 * Values are C, in the scope of evaluate.c: the operands are a, b, c, d as bits, sa and sb as signed
 * integers, and x, y, z as floats.
 *
 * `smt` is the meaning in SMT-LIB of the operands a, b, c, d, where `smt_defined` holds; elsewhere the result
 * is undefined. Booleans are vectors of one bit, but a comparison gives a Bool. `rm` is the rounding mode.
 * $N and $R are the sizes of operation and result, $n and $r one less, $D is 2N - 1, $F and $G are the two
 * sizes' float formats, and [text] is repeated for each bit $i. STEP() is an intermediate result, which is
 * flushed if the mode says so.
 *
 * Where a device has a choice, both meanings make the usual one; opt/prove/formula.c has the others. */

/* clang-format off */
#define ZERO "(_ bv0 $N)"
#define ONE "(_ bv1 $N)"
#define FLOAT(number) "((_ to_fp $F) RNE " number ")"
#define FLOOR(value) "(fp.roundToIntegral RTN " value ")"
#define TRUNCATE(value) "(fp.roundToIntegral RTZ " value ")"
#define STEP(value) "(step$N " value ")"
#define BELOW(p, q) "(or (fp.lt " p " " q ") (and (fp.isNegative " p ") (fp.isPositive " q ")))"
#define PICK(a_wins) "(ite (or (fp.isNaN b) (and (not (fp.isNaN a)) " a_wins ")) a b)"
#define EITHER_ZERO "(or (fp.isZero a) (fp.isZero b))"
#define NOT_FINITE(value) "(or (fp.isNaN " value ") (fp.isInfinite " value "))"
#define COUNT(word) "((_ extract $n 0) ((_ zero_extend 32) " word "))"
#define ONES(word) "(bvsub (bvshl " ONE " " COUNT(word) ") " ONE ")"
#define SHIFT_FITS "(bvult b (_ bv$N 32))"
#define FIELD_FITS(offset, size) "(and (bvule " size " (_ bv$N 32)) (bvule " offset " (bvsub (_ bv$N 32) " size ")))"
#define DIVISOR "(distinct b " ZERO ")"
#define SIGNED_DIVISOR "(and " DIVISOR " (or (distinct b (bvnot " ZERO ")) (distinct a (bvshl " ONE " (_ bv$n $N)))))"
#define HIGHEST_ONE(value) "[(ite (= (bvlshr " value " (_ bv$i $N)) " ONE ") (_ bv$i 32) ]#xffffffff[)]"
#define HIGH_PRODUCT(extend) "((_ extract $D $N) (bvmul ((_ " extend " $N) a) ((_ " extend " $N) b)))"
#define LOW24(extend, word) "((_ " extend " 8) ((_ extract 23 0) " word "))"
#define POWER_OF_TWO(exponent) "((_ to_fp_unsigned $F) RNE (bvshl (_ bv1 72) (_ bv" exponent " 72)))"
#define TRANSCENDENTAL (IR_OP_APPROXIMATE | IR_OP_SPIRV_NOT_64)
#define BIT_FIELD (IR_OP_SPIRV_32 | IR_OP_SPIRV_SCALAR)

STRUCTURAL(CONSTANT, constant)
STRUCTURAL(NULL, null)
STRUCTURAL(UNDEFINED, undefined)
STRUCTURAL(PARAMETER, parameter)
STRUCTURAL(NAMED_TYPE, type)
STRUCTURAL(NAMED_FUNCTION, function)
STRUCTURAL(STRING, string)
STRUCTURAL(PHI, phi)
STRUCTURAL(CONSTRUCT, construct)
STRUCTURAL(EXTRACT, extract)
STRUCTURAL(INSERT, insert)
STRUCTURAL(COPY, copy)
STRUCTURAL(VARIABLE, variable)
STRUCTURAL(ACCESS, access)
STRUCTURAL(LOAD, load)
STRUCTURAL(STORE, store)
STRUCTURAL(CALL, call)
STRUCTURAL(SPIRV, spirv)
STRUCTURAL(INTRINSIC, intrinsic)
STRUCTURAL(JUMP, jump)
STRUCTURAL(BRANCH, branch)
STRUCTURAL(SWITCH, switch)
STRUCTURAL(RETURN, return)
STRUCTURAL(UNREACHABLE, unreachable)
STRUCTURAL(EXIT, exit)

FLOAT_OP(FADD, fadd, "ff", 'f', x + y, .properties = IR_OP_COMMUTATIVE,
         .smt = "(fp.add rm a b)")
FLOAT_OP(FSUB, fsub, "ff", 'f', x - y,
         .smt = "(fp.sub rm a b)")
FLOAT_OP(FMUL, fmul, "ff", 'f', x * y, .properties = IR_OP_COMMUTATIVE,
         .smt = "(fp.mul rm a b)")
FLOAT_OP(FDIV, fdiv, "ff", 'f', x / y, .properties = IR_OP_INEXACT,
         .smt = "(fp.div rm a b)")
FLOAT_OP(FFMA, ffma, "fff", 'f', fused(lane, x, y, z), .properties = IR_OP_COMMUTATIVE,
         .smt = "(fp.fma rm a b c)")
BITS_OP(FNEG, fneg, "f", 'f', a ^ sign_bit(lane),
        .smt = "(fp.neg a)")
BITS_OP(FABS, fabs, "f", 'f', a & ~sign_bit(lane),
        .smt = "(fp.abs a)")
FLOAT_OP(FSAT, fsat, "f", 'f', least(greatest(x, 0), 1),
         .smt = "(ite (fp.gt a (_ +zero $F)) (ite (fp.lt a " FLOAT("1.0") ") a " FLOAT("1.0") ") (_ +zero $F))")
FLOAT_OP(FMIN, fmin, "ff", 'f', least(x, y), .properties = IR_OP_COMMUTATIVE,
         .smt = PICK(BELOW("a", "b")))
FLOAT_OP(FMAX, fmax, "ff", 'f', greatest(x, y), .properties = IR_OP_COMMUTATIVE,
         .smt = PICK(BELOW("b", "a")))
FLOAT_OP(NMIN, nmin, "ff", 'f', least(x, y), .properties = IR_OP_COMMUTATIVE,
         .smt = PICK(BELOW("a", "b")))
FLOAT_OP(NMAX, nmax, "ff", 'f', greatest(x, y), .properties = IR_OP_COMMUTATIVE,
         .smt = PICK(BELOW("b", "a")))
FLOAT_OP(FSIGN, fsign, "f", 'f', isnan(x) ? undefined(lane) : x == 0 ? 0 : copysign(1, x),
         .smt = "(ite (fp.isZero a) (_ +zero $F) "
                "(ite (fp.isNegative a) (fp.neg " FLOAT("1.0") ") " FLOAT("1.0") "))",
         .smt_defined = "(not (fp.isNaN a))")
FLOAT_OP(FFLOOR, ffloor, "f", 'f', floor(x),
         .smt = FLOOR("a"))
FLOAT_OP(FCEIL, fceil, "f", 'f', ceil(x),
         .smt = "(fp.roundToIntegral RTP a)")
FLOAT_OP(FTRUNC, ftrunc, "f", 'f', trunc(x),
         .smt = TRUNCATE("a"))
FLOAT_OP(FROUND_EVEN, fround_even, "f", 'f', round_even(x),
         .smt = "(fp.roundToIntegral RNE a)")
FLOAT_OP(FFRACT, ffract, "f", 'f', x - floor(x),
         .smt = "(fp.sub rm a " STEP(FLOOR("a")) ")")
FLOAT_OP(FMOD, fmod, "ff", 'f', y == 0 ? undefined(lane) : x - step(lane, y * floor(step(lane, x / y))),
         .properties = IR_OP_APPROXIMATE,
         .smt = "(fp.sub rm a " STEP("(fp.mul rm b " STEP(FLOOR(STEP("(fp.div rm a b)"))) ")") ")",
         .smt_defined = "(not (fp.isZero b))")
FLOAT_OP(FREM, frem, "ff", 'f', y == 0 ? undefined(lane) : x - step(lane, y * trunc(step(lane, x / y))),
         .properties = IR_OP_APPROXIMATE,
         .smt = "(fp.sub rm a " STEP("(fp.mul rm b " STEP(TRUNCATE(STEP("(fp.div rm a b)"))) ")") ")",
         .smt_defined = "(not (fp.isZero b))")
FLOAT_OP(FLRP, flrp, "fff", 'f', step(lane, x * step(lane, 1 - z)) + step(lane, y * z),
         .properties = IR_OP_APPROXIMATE,
         .smt = "(fp.add rm " STEP("(fp.mul rm a " STEP("(fp.sub rm " FLOAT("1.0") " c)") ")") " " STEP("(fp.mul rm b c)") ")")
FLOAT_OP(FSQRT, fsqrt, "f", 'f', sqrt(x), .properties = IR_OP_INEXACT,
         .smt = "(fp.sqrt rm a)")
FLOAT_OP(FRSQ, frsq, "f", 'f', 1 / sqrt(x), .properties = IR_OP_APPROXIMATE)
FLOAT_OP(FEXP, fexp, "f", 'f', exp(x), .properties = TRANSCENDENTAL)
FLOAT_OP(FLOG, flog, "f", 'f', log(x), .properties = TRANSCENDENTAL)
FLOAT_OP(FEXP2, fexp2, "f", 'f', exp2(x), .properties = TRANSCENDENTAL)
FLOAT_OP(FLOG2, flog2, "f", 'f', log2(x), .properties = TRANSCENDENTAL)
FLOAT_OP(FPOW, fpow, "ff", 'f', has_power(x, y) ? pow(fabs(x), y) : undefined(lane), .properties = TRANSCENDENTAL,
         .smt_defined = "(not (or (fp.lt a (_ +zero $F)) (and (fp.isZero a) (fp.leq b (_ +zero $F))) "
                        "(and (fp.isZero b) " NOT_FINITE("a") ") (and (fp.eq a " FLOAT("1.0") ") " NOT_FINITE("b") ")))")
FLOAT_OP(FSIN, fsin, "f", 'f', sin(x), .properties = TRANSCENDENTAL)
FLOAT_OP(FCOS, fcos, "f", 'f', cos(x), .properties = TRANSCENDENTAL)
BITS_OP(FEQ, feq, "ff", 'b', x == y, .properties = IR_OP_COMMUTATIVE,
        .smt = "(fp.eq a b)")
BITS_OP(FNEU, fneu, "ff", 'b', x != y, .properties = IR_OP_COMMUTATIVE,
        .smt = "(not (fp.eq a b))")
BITS_OP(FLT, flt, "ff", 'b', x < y, .smt = "(fp.lt a b)")
BITS_OP(FGE, fge, "ff", 'b', x >= y, .smt = "(fp.geq a b)")

BITS_OP(IADD, iadd, "ii", 'i', a + b, .properties = IR_OP_COMMUTATIVE, .smt = "(bvadd a b)")
BITS_OP(ISUB, isub, "ii", 'i', a - b, .smt = "(bvsub a b)")
BITS_OP(IMUL, imul, "ii", 'i', a * b, .properties = IR_OP_COMMUTATIVE, .smt = "(bvmul a b)")
BITS_OP(INEG, ineg, "i", 'i', -a, .smt = "(bvneg a)")
BITS_OP(IABS, iabs, "i", 'i', sa < 0 ? -a : a, .smt = "(ite (bvslt a " ZERO ") (bvneg a) a)")
BITS_OP(ISIGN, isign, "i", 'i', (sa > 0) - (sa < 0),
        .smt = "(ite (bvsgt a " ZERO ") " ONE " (bvashr a (_ bv$n $N)))")
BITS_OP(UDIV, udiv, "ii", 'i', b ? a / b : undefined(lane), .smt = "(bvudiv a b)", .smt_defined = DIVISOR)
BITS_OP(IDIV, idiv, "ii", 'i', can_divide(lane, a, sb) ? sa / sb : 0,
        .smt = "(bvsdiv a b)", .smt_defined = SIGNED_DIVISOR)
BITS_OP(UMOD, umod, "ii", 'i', b ? a % b : undefined(lane), .smt = "(bvurem a b)", .smt_defined = DIVISOR)
BITS_OP(IMOD, imod, "ii", 'i', can_divide(lane, a, sb) ? modulo(sa, sb) : 0,
        .smt = "(bvsmod a b)", .smt_defined = SIGNED_DIVISOR)
BITS_OP(IREM, irem, "ii", 'i', can_divide(lane, a, sb) ? sa % sb : 0,
        .smt = "(bvsrem a b)", .smt_defined = SIGNED_DIVISOR)
BITS_OP(IMIN, imin, "ii", 'i', sa < sb ? a : b, .properties = IR_OP_COMMUTATIVE, .smt = "(ite (bvslt a b) a b)")
BITS_OP(IMAX, imax, "ii", 'i', sa > sb ? a : b, .properties = IR_OP_COMMUTATIVE, .smt = "(ite (bvsgt a b) a b)")
BITS_OP(UMIN, umin, "ii", 'i', a < b ? a : b, .properties = IR_OP_COMMUTATIVE, .smt = "(ite (bvult a b) a b)")
BITS_OP(UMAX, umax, "ii", 'i', a > b ? a : b, .properties = IR_OP_COMMUTATIVE, .smt = "(ite (bvugt a b) a b)")
BITS_OP(IAND, iand, "ll", 'l', a & b, .properties = IR_OP_COMMUTATIVE, .smt = "(bvand a b)")
BITS_OP(IOR, ior, "ll", 'l', a | b, .properties = IR_OP_COMMUTATIVE, .smt = "(bvor a b)")
BITS_OP(IXOR, ixor, "ll", 'l', a ^ b, .properties = IR_OP_COMMUTATIVE, .smt = "(bvxor a b)")
BITS_OP(INOT, inot, "l", 'l', ~a, .smt = "(bvnot a)")
BITS_OP(ISHL, ishl, "iw", 'i', can_shift(lane, b) ? a << b : 0,
        .smt = "(bvshl a " COUNT("b") ")", .smt_defined = SHIFT_FITS)
BITS_OP(ISHR, ishr, "iw", 'i', can_shift(lane, b) ? sa >> b : 0,
        .smt = "(bvashr a " COUNT("b") ")", .smt_defined = SHIFT_FITS)
BITS_OP(USHR, ushr, "iw", 'i', can_shift(lane, b) ? a >> b : 0,
        .smt = "(bvlshr a " COUNT("b") ")", .smt_defined = SHIFT_FITS)
BITS_OP(IEQ, ieq, "ll", 'b', a == b, .properties = IR_OP_COMMUTATIVE, .smt = "(= a b)")
BITS_OP(INE, ine, "ll", 'b', a != b, .properties = IR_OP_COMMUTATIVE, .smt = "(distinct a b)")
BITS_OP(ILT, ilt, "ii", 'b', sa < sb, .smt = "(bvslt a b)")
BITS_OP(IGE, ige, "ii", 'b', sa >= sb, .smt = "(bvsge a b)")
BITS_OP(ULT, ult, "ii", 'b', a < b, .smt = "(bvult a b)")
BITS_OP(UGE, uge, "ii", 'b', a >= b, .smt = "(bvuge a b)")
BITS_OP(UBFE, ubfe, "iww", 'i', has_field(lane, b, c) ? a >> b & ir_mask(c) : 0, .properties = BIT_FIELD,
        .smt = "(bvand (bvlshr a " COUNT("b") ") " ONES("c") ")", .smt_defined = FIELD_FITS("b", "c"))
BITS_OP(IBFE, ibfe, "iww", 'i', has_field(lane, b, c) ? ir_sign_extend(a >> b, c) : 0, .properties = BIT_FIELD,
        .smt = "(let ((unused (bvsub (_ bv$N $N) " COUNT("c") "))) (bvashr (bvshl (bvlshr a " COUNT("b") ") unused) unused))",
        .smt_defined = FIELD_FITS("b", "c"))
BITS_OP(BFI, bfi, "iiww", 'i', has_field(lane, c, d) ? (a & ~(ir_mask(d) << c)) | (b & ir_mask(d)) << c : a,
        .properties = BIT_FIELD,
        .smt = "(bvor (bvand a (bvnot (bvshl " ONES("d") " " COUNT("c") "))) (bvshl (bvand b " ONES("d") ") " COUNT("c") "))",
        .smt_defined = FIELD_FITS("c", "d"))
BITS_OP(BIT_REVERSE, bit_reverse, "i", 'i', reverse(a, size), .properties = IR_OP_SPIRV_32,
        .smt = "(concat[ ((_ extract $i $i) a)])")
BITS_OP(BIT_COUNT, bit_count, "i", 'w', __builtin_popcountll(a), .properties = IR_OP_SPIRV_32,
        .smt = "((_ zero_extend 25) (bvadd[ ((_ zero_extend 6) ((_ extract $i $i) a))]))")
BITS_OP(FIND_LSB, find_lsb, "i", 'w', highest_one(a & -a), .properties = IR_OP_SPIRV_32,
        .smt = "[(ite (= ((_ extract $i $i) a) #b1) (_ bv$i 32) ]#xffffffff[)]")
BITS_OP(UFIND_MSB, ufind_msb, "i", 'w', highest_one(a), .properties = IR_OP_SPIRV_32, .smt = HIGHEST_ONE("a"))
BITS_OP(IFIND_MSB, ifind_msb, "i", 'w', highest_one(sa < 0 ? ~sa : sa), .properties = IR_OP_SPIRV_32,
        .smt = "(let ((positive (ite (bvslt a " ZERO ") (bvnot a) a))) " HIGHEST_ONE("positive") ")")

BITS_OP(BCSEL, bcsel, "bxx", 'x', a ? b : c, .properties = IR_OP_MOVES_BITS,
        .smt = "(ite (= a #b1) b c)")

FLOAT_OP(F2F, f2f, "f", 'F', x, .smt = "((_ to_fp $G) rm a)")
BITS_OP(F2I, f2i, "f", 'I', to_signed(lane, x), .smt = "((_ fp.to_sbv $R) RTZ a)",
        .smt_defined = "(and (not (fp.isInfinite a)) (fp.geq " TRUNCATE("a") " (fp.neg " POWER_OF_TWO("$r") ")) "
                       "(fp.lt a " POWER_OF_TWO("$r") "))")
BITS_OP(F2U, f2u, "f", 'I', to_unsigned(lane, x), .smt = "((_ fp.to_ubv $R) RTZ a)",
        .smt_defined = "(and (fp.gt a (fp.neg " FLOAT("1.0") ")) (fp.lt a " POWER_OF_TWO("$R") "))")
FLOAT_OP(I2F, i2f, "i", 'F', lane->result_size == 32 ? (float)sa : (double)sa, .smt = "((_ to_fp $G) rm a)")
FLOAT_OP(U2F, u2f, "i", 'F', lane->result_size == 32 ? (float)a : (double)a,
         .smt = "((_ to_fp_unsigned $G) rm a)")
BITS_OP(I2I, i2i, "i", 'I', sa, .smt = "((_ extract $r 0) ((_ sign_extend 64) a))")
/* NOLINTNEXTLINE(bugprone-branch-clone): three rows in a row just pass their bits on */
BITS_OP(U2U, u2u, "i", 'I', a, .smt = "((_ extract $r 0) ((_ zero_extend 64) a))")
BITS_OP(FLOAT_BITS, float_bits, "f", 'i', a, .properties = IR_OP_MOVES_BITS, .smt = "(fp.to_ieee_bv a)")
BITS_OP(BITS_FLOAT, bits_float, "i", 'f', a, .properties = IR_OP_MOVES_BITS, .smt = "((_ to_fp $F) a)")

FLOAT_OP(FRCP, frcp, "f", 'f', 1 / x, .properties = IR_OP_INEXACT | IR_OP_MACHINE_ONLY,
         .smt = "(fp.div rm " FLOAT("1.0") " a)")
FLOAT_OP(FMULZ, fmulz, "ff", 'f', x == 0 || y == 0 ? 0 : x * y,
         .properties = IR_OP_COMMUTATIVE | IR_OP_MACHINE_ONLY,
         .smt = "(ite " EITHER_ZERO " (_ +zero $F) (fp.mul rm a b))")
FLOAT_OP(FFMAZ, ffmaz, "fff", 'f', x == 0 || y == 0 ? 0 + z : fused(lane, x, y, z),
         .properties = IR_OP_COMMUTATIVE | IR_OP_MACHINE_ONLY,
         .smt = "(ite " EITHER_ZERO " (fp.add rm (_ +zero $F) c) (fp.fma rm a b c))")
BITS_OP(UMUL_HIGH, umul_high, "ii", 'i', high_product(a, b, size),
        .properties = IR_OP_COMMUTATIVE | IR_OP_MACHINE_ONLY, .smt = HIGH_PRODUCT("zero_extend"))
BITS_OP(IMUL_HIGH, imul_high, "ii", 'i', high_product(a, b, size) - (sa < 0 ? b : 0) - (sb < 0 ? a : 0),
        .properties = IR_OP_COMMUTATIVE | IR_OP_MACHINE_ONLY, .smt = HIGH_PRODUCT("sign_extend"))
BITS_OP(UMUL24, umul24, "ww", 'w', (a & ir_mask(24)) * (b & ir_mask(24)),
        .properties = IR_OP_COMMUTATIVE | IR_OP_MACHINE_ONLY,
        .smt = "(bvmul " LOW24("zero_extend", "a") " " LOW24("zero_extend", "b") ")")
BITS_OP(IMUL24, imul24, "ww", 'w', ir_sign_extend(a, 24) * ir_sign_extend(b, 24),
        .properties = IR_OP_COMMUTATIVE | IR_OP_MACHINE_ONLY,
        .smt = "(bvmul " LOW24("sign_extend", "a") " " LOW24("sign_extend", "b") ")")
BITS_OP(UMUL16, umul16, "ww", 'w', (a & 0xffff) * (b & 0xffff),
        .properties = IR_OP_COMMUTATIVE | IR_OP_MACHINE_ONLY,
        .smt = "(bvmul (bvand a #x0000ffff) (bvand b #x0000ffff))")
BITS_OP(IMAD_SHIFT, imad_shift, "www", 'w', ((a & 0xffff) * (b >> 16) << 16) + c, .properties = IR_OP_MACHINE_ONLY,
        .smt = "(bvadd (bvmul (bvand a #x0000ffff) (bvand b #xffff0000)) c)")
BITS_OP(UDOT_4X8, udot_4x8, "ww", 'w', dot_bytes(a, b, false), .properties = IR_OP_MACHINE_ONLY,
        .smt = "(bvadd"
               " (bvmul ((_ zero_extend 24) ((_ extract 7 0) a)) ((_ zero_extend 24) ((_ extract 7 0) b)))"
               " (bvmul ((_ zero_extend 24) ((_ extract 15 8) a)) ((_ zero_extend 24) ((_ extract 15 8) b)))"
               " (bvmul ((_ zero_extend 24) ((_ extract 23 16) a)) ((_ zero_extend 24) ((_ extract 23 16) b)))"
               " (bvmul ((_ zero_extend 24) ((_ extract 31 24) a)) ((_ zero_extend 24) ((_ extract 31 24) b)))" ")")
BITS_OP(SUDOT_4X8, sudot_4x8, "ww", 'w', dot_bytes(a, b, true), .properties = IR_OP_MACHINE_ONLY,
        .smt = "(bvadd"
               " (bvmul ((_ sign_extend 24) ((_ extract 7 0) a)) ((_ zero_extend 24) ((_ extract 7 0) b)))"
               " (bvmul ((_ sign_extend 24) ((_ extract 15 8) a)) ((_ zero_extend 24) ((_ extract 15 8) b)))"
               " (bvmul ((_ sign_extend 24) ((_ extract 23 16) a)) ((_ zero_extend 24) ((_ extract 23 16) b)))"
               " (bvmul ((_ sign_extend 24) ((_ extract 31 24) a)) ((_ zero_extend 24) ((_ extract 31 24) b)))" ")")
BITS_OP(PACK64, pack64, "ww", 'q', a | b << 32, .properties = IR_OP_MACHINE_ONLY, .smt = "(concat b a)")
BITS_OP(LOW32, low32, "q", 'w', a, .properties = IR_OP_MACHINE_ONLY, .smt = "((_ extract 31 0) a)")
BITS_OP(HIGH32, high32, "q", 'w', a >> 32, .properties = IR_OP_MACHINE_ONLY, .smt = "((_ extract 63 32) a)")

BITS_OP(SCALED_RECIPROCAL, scaled_reciprocal, "iw", 'i',
        a && b <= size ? scaled_reciprocal(a, size + b) : undefined(lane), .properties = IR_OP_RULES_ONLY,
        .smt = "((_ extract $n 0) (bvudiv (bvshl (concat " ZERO " " ONE " " ZERO ") (concat " ZERO " " ZERO " " COUNT("b") ")) "
               "(concat " ZERO " " ZERO " a)))",
        .smt_defined = "(and (distinct a " ZERO ") (bvule b (_ bv$N 32)))")
/* clang-format on */
