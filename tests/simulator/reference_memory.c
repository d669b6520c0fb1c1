/* Variables, pointers and atomics, with a check for races between invocations. */
#include "simulator/reference.h"

#include <string.h>

enum { OFFSET_LIMIT = 1 << 24, VARIABLE_SCALAR_LIMIT = 1 << 22 };

/* ---- Races ---- */

enum { NOBODY = -1, SEVERAL = -2 };

typedef enum { ACCESS_READ, ACCESS_WRITE, ACCESS_ATOMIC } AccessKind;

typedef struct {
    Address address;
    uint32_t epoch;
    int32_t lane;   /* that accessed it in this epoch */
    unsigned kinds; /* the bits 1 << AccessKind, with one for each kind of atomic */
} Access;

static bool has_address(const void *item, const void *address)
{
    return !memcmp(item, address, sizeof(Address));
}

static HashSlot *find(Arena *arena, HashSet *set, const Address *address)
{
    return hash_set_slot(arena, set, world_hash(0, address), has_address, address);
}

/* The races outlive the world, so they lie in the shader's arena. */
static Access *find_race(Reference *reference, Address address, bool adds)
{
    if (!adds && !reference->races->count)
        return NULL;
    /* A race in shared memory ends at the next barrier, so a counter there may first be set and then added
     * to. */
    if (address.resource.set == SET_SHARED && address.offset != UINT64_MAX)
        address.sample = reference->epoch;
    HashSlot *slot = find(reference->shader->arena, reference->races, &address);
    if (adds && !slot->item)
        slot->item = arena_copy(reference->shader->arena, &(Access){.address = address}, 1, sizeof(Access));
    return slot->item;
}

static void note_race(Reference *reference, Address address, unsigned kinds)
{
    Access *race = find_race(reference, address, true);
    reference->found_race |= (race->kinds & kinds) != kinds;
    race->kinds |= kinds;
}

static void spoil(Reference *reference, SimulatorResource resource)
{
    note_race(reference, world_address(resource, UINT64_MAX), 1 << ACCESS_WRITE);
    reference->world->is_beyond_lavapipe = true;
    if (!world_is_among(&reference->world->spoiled, resource))
        array_push(reference->arena, &reference->world->spoiled, resource);
}

/* Returns the kinds of access that race at the address, if any do. */
static unsigned note_access(Reference *reference, Address address, unsigned kind)
{
    HashSlot *slot = find(reference->arena, &reference->accesses, &address);
    if (!slot->item)
        slot->item =
            arena_copy(reference->arena, &(Access){.address = address, .lane = NOBODY}, 1, sizeof(Access));
    Access *access = slot->item;
    if (access->epoch != reference->epoch)
        *access = (Access){address, reference->epoch, NOBODY, 0};
    access->lane = access->lane == NOBODY || access->lane == (int32_t)reference->lane
                       ? (int32_t)reference->lane
                       : SEVERAL;
    access->kinds |= 1U << kind;
    if (access->lane == SEVERAL && access->kinds != 1 << ACCESS_READ)
        note_race(reference, address, access->kinds);

    const Access *race = find_race(reference, address, false);
    if (find_race(reference, world_address(address.resource, UINT64_MAX), false))
        return ~0U;
    return race ? race->kinds : 0;
}

/* ---- Places ---- */

static bool is_buffer(const Place *place)
{
    return !place->variable || !place->variable->scalars;
}

static bool is_shared(const Place *place)
{
    return place->variable && place->variable->sharers;
}

Variable *reference_variable(Reference *reference, const IrValue *declaration)
{
    Variable **known = &reference->values[declaration->index].variable;
    if (*known)
        return *known;
    Variable *variable = *known = arena_new(reference->arena, Variable);
    variable->declaration = declaration;
    const IrType *type = ir_variable_type(declaration);
    uint64_t copies = reference->simulation->invocation_count;
    VkrefitStage stage = reference->simulation->stage;
    switch (declaration->type->storage) {
    case SpvStorageClassWorkgroup:
        variable->sharers = copies;
        if (ir_find_decoration(type->annotations, IR_NO_MEMBER, SpvDecorationBlock))
            return variable;
        break;
    case SpvStorageClassTaskPayloadWorkgroupEXT: variable->sharers = copies; break;
    case SpvStorageClassOutput:
        if (stage == VKREFIT_STAGE_TESS_CONTROL || stage == VKREFIT_STAGE_MESH)
            variable->sharers = stage == VKREFIT_STAGE_MESH ? copies : reference->stage->lanes_per_primitive;
        break;
    case SpvStorageClassFunction:
    case SpvStorageClassPrivate:
    case SpvStorageClassInput: break;
    default: return variable;
    }
    copies /= MAX(variable->sharers, 1);
    if (copies * type->scalar_count > VARIABLE_SCALAR_LIMIT)
        simulator_skip(reference->simulation, "a variable is too large");
    variable->scalars = arena_array(reference->arena, Scalar, copies * type->scalar_count + 1);
    const Scalar *initial =
        declaration->operand_count ? reference_scalars(reference, ir_operand(declaration, 0), 0) : NULL;
    for (uint32_t i = 0; i < copies * type->scalar_count; i++)
        variable->scalars[i] = initial ? initial[i % type->scalar_count] : UNKNOWN_SCALAR;
    if (declaration->type->storage == SpvStorageClassInput)
        reference_fill_input(reference, variable);
    if (declaration->type->storage == SpvStorageClassTaskPayloadWorkgroupEXT && stage == VKREFIT_STAGE_MESH)
        reference_transfer_payload(reference, variable);
    return variable;
}

static bool is_array(const IrType *type)
{
    return type->kind == IR_TYPE_ARRAY || type->kind == IR_TYPE_RUNTIME_ARRAY;
}

static bool is_coherent(const IrAnnotations *annotations, uint32_t member)
{
    return ir_find_decoration(annotations, member, SpvDecorationCoherent);
}

static Place place_of_variable(Reference *reference, const IrValue *declaration)
{
    Place place = {.variable = reference_variable(reference, declaration),
                   .type = ir_variable_type(declaration)};
    SpvBuiltIn built_in =
        ir_decoration_literal(declaration->annotations, IR_NO_MEMBER, SpvDecorationBuiltIn, 0);
    if (declaration->type->storage == SpvStorageClassPushConstant) {
        place.resource = SIMULATOR_PUSH_CONSTANTS;
    } else if (built_in == SpvBuiltInResourceHeapEXT || built_in == SpvBuiltInSamplerHeapEXT) {
        place.resource.binding =
            built_in == SpvBuiltInSamplerHeapEXT ? LOWER_SAMPLER_HEAP : LOWER_RESOURCE_HEAP;
        place.is_in_heap = true;
    } else if (is_buffer(&place) && is_shared(&place)) {
        place.resource = (SimulatorResource){SET_SHARED, 0, 1};
    } else if (is_buffer(&place)) {
        place.resource.set =
            ir_decoration_literal(declaration->annotations, IR_NO_MEMBER, SpvDecorationDescriptorSet, 0);
        place.resource.binding =
            ir_decoration_literal(declaration->annotations, IR_NO_MEMBER, SpvDecorationBinding, 0);
        place.chooses_descriptor = is_array(place.type);
        place.is_coherent = is_coherent(declaration->annotations, IR_NO_MEMBER);
    } else {
        uint32_t group = reference->lane / MAX(place.variable->sharers, 1);
        place.resource =
            (SimulatorResource){SET_SHARED, declaration->index, reference->simulation->stage << 16 | group};
    }
    place.sampler = place.resource;
    return place;
}

static bool is_address(const IrType *type)
{
    return type->kind == IR_TYPE_POINTER && type->storage == SpvStorageClassPhysicalStorageBuffer;
}

Place reference_place(Reference *reference, const IrValue *pointer)
{
    if (pointer->op == IR_VARIABLE)
        return place_of_variable(reference, pointer);
    if (reference->values[pointer->index].places)
        return reference->values[pointer->index].places[reference->lane];
    Scalar scalar = *reference_scalars(reference, pointer, reference->lane);
    if (is_address(pointer->type))
        return (Place){.type = pointer->type->element,
                       .resource = SIMULATOR_GLOBAL_MEMORY,
                       .offset = scalar.bits,
                       .is_lost = scalar.error > 0};
    if (!scalar.bits)
        simulator_skip(reference->simulation, "a pointer or image is undefined");
    return *(const Place *)(uintptr_t)scalar.bits;
}

Place reference_typed_place(Reference *reference, const IrValue *pointer, const IrType *type)
{
    Place place = reference_place(reference, pointer);
    if (ir_type_is_untyped_pointer(pointer->type)) {
        place.is_row_major &= place.type->signless == type->signless;
        place.type = type;
    }
    return place;
}

Place reference_heap_data(Reference *reference, const IrValue *pointer, const IrType *type)
{
    Place place = reference_typed_place(reference, pointer, type);
    unsigned first = place.resource.binding == LOWER_SAMPLER_HEAP ? 2 : 0;
    for (unsigned i = 0; i < 2; i++)
        place.offset +=
            (uint64_t)simulator_system_value(reference->simulation, 0, LOWER_HEAP_ADDRESS, first + i)
            << 32 * i;
    place.variable = NULL;
    place.resource = SIMULATOR_GLOBAL_MEMORY;
    reference->world->is_beyond_lavapipe = true;
    return place;
}

Place reference_handle(Reference *reference, const IrValue *pointer, const IrType *type)
{
    Place place = reference_typed_place(reference, pointer, type);
    if (!place.is_in_heap)
        return place;
    if (place.is_lost || place.offset >= OFFSET_LIMIT)
        simulator_skip(reference->simulation, "a descriptor's place in its heap is unknown or out of bounds");
    SimulatorResource resource = simulator_descriptor(0, place.resource.binding, place.offset, 1);
    reference->world->is_beyond_lavapipe = true;
    return (Place){.variable = place.variable, .type = type, .resource = resource, .sampler = resource};
}

void reference_define_place(Reference *reference, const Place *place)
{
    Storage *storage = &reference->values[reference->instruction->index];
    if (!storage->places)
        storage->places = arena_array(reference->arena, Place, reference->simulation->invocation_count);
    storage->places[reference->lane] = *place;
    Scalar *result = reference_result(reference);
    if (is_address(reference->instruction->type))
        *result = place->is_lost ? UNKNOWN_SCALAR : (Scalar){.bits = place->offset};
    else
        *result = (Scalar){.bits = (uintptr_t)&storage->places[reference->lane]};
}

static unsigned scalar_bytes(const IrType *type)
{
    return type->kind == IR_TYPE_POINTER ? 8 : type->bit_size == 1 ? 4 : type->bit_size / 8;
}

static void move_to(Place *place, int64_t index)
{
    const IrType *type = place->type;
    const IrAnnotations *annotations = type->annotations;
    place->type = ir_member_type(type, index);
    if (!is_buffer(place)) {
        for (int64_t i = 0; type->kind == IR_TYPE_STRUCT && i < index; i++)
            place->offset += type->members[i]->scalar_count;
        place->offset += type->kind == IR_TYPE_STRUCT ? 0 : index * type->element->scalar_count;
    } else if (type->kind == IR_TYPE_STRUCT) {
        place->offset += ir_decoration_literal(annotations, index, SpvDecorationOffset, 0);
        place->is_coherent |= is_coherent(annotations, index);
        place->matrix_stride = ir_decoration_literal(annotations, index, SpvDecorationMatrixStride, 0);
        place->is_row_major =
            place->matrix_stride && ir_find_decoration(annotations, index, SpvDecorationRowMajor);
    } else if (is_array(type)) {
        place->offset +=
            index * ir_decoration_literal(annotations, IR_NO_MEMBER, SpvDecorationArrayStride, 0);
    } else {
        bool crosses_stride = (type->kind == IR_TYPE_MATRIX) != place->is_row_major;
        place->offset += index * (crosses_stride ? place->matrix_stride : scalar_bytes(type->element));
    }
}

/* The reference cannot tell whether NonUniform was given, so it needs the capability at least. */
static void choose_descriptor(Reference *reference, Place *place, uint32_t operand, int64_t index)
{
    const IrValue *value = ir_operand(reference->instruction, operand);
    Scalar first = world_resolve(reference->world,
                                 *reference_scalars(reference, value, reference->lanes.items[0]), USE_INDEX);
    if (place->is_lost || index >= (place->type->length ? place->type->length : 1024) ||
        ((int64_t)first.bits != index &&
         !ir_has_capability(reference->shader, SpvCapabilityShaderNonUniform)))
        simulator_skip(reference->simulation,
                       "a descriptor's index is unknown, out of bounds or not uniform");
    place->resource.element = place->resource.element * place->type->length + index;
    place->sampler = place->resource;
    place->type = place->type->element;
    place->chooses_descriptor = is_array(place->type);
}

void reference_step(Reference *reference, Place *place, uint32_t operand)
{
    int64_t index;
    place->is_lost |= !reference_integer(reference, operand, 0, USE_INDEX, &index) || index < 0 ||
                      index >= (place->type->length ? place->type->length : OFFSET_LIMIT);
    if (place->chooses_descriptor)
        choose_descriptor(reference, place, operand, index);
    else
        move_to(place, place->is_lost && place->type->kind != IR_TYPE_STRUCT ? 0 : index);
}

/* ---- Loads and stores ---- */

static Address address_of(const Place *place)
{
    return place->is_texel ? world_texel_address(&place->texel, place->offset / 4)
                           : world_address(place->resource, place->offset);
}

static bool is_lost(Reference *reference, const Place *place)
{
    if (is_buffer(place) && !place->is_texel && !place->is_lost && place->offset % scalar_bytes(place->type))
        simulator_skip(reference->simulation, "an address is not aligned");
    bool result = place->is_lost || (place->variable && place->offset >= OFFSET_LIMIT);
    reference->world->is_beyond_lavapipe |= result;
    return result;
}

/* Such blocks all lie over each other. */
static Scalar *word_of_shared_blocks(Reference *reference, const Place *place)
{
    enum { WORDS = 1 << 14 };
    if (scalar_bytes(place->type) != 4 || place->offset / 4 >= WORDS)
        simulator_skip(reference->simulation, "the reference has only words in shared blocks");
    if (!reference->shared_blocks) {
        reference->shared_blocks = arena_array(reference->arena, Scalar, WORDS);
        for (uint32_t i = 0; i < WORDS; i++)
            reference->shared_blocks[i] = UNKNOWN_SCALAR;
    }
    return &reference->shared_blocks[place->offset / 4];
}

static Scalar *own_scalar(Reference *reference, const Place *place)
{
    if (is_buffer(place))
        return word_of_shared_blocks(reference, place);
    return reference_own_scalars(place->variable, reference->lane) + place->offset;
}

static bool may_race(const Place *place)
{
    return is_shared(place) || place->is_texel ||
           (is_buffer(place) &&
            !(place->variable && place->variable->declaration->flags & IR_FLAG_READ_ONLY));
}

static bool spans_device(const Reference *reference, uint32_t scope_operand)
{
    uint64_t scope = ir_operand(reference->instruction, scope_operand)->bits;
    return scope == SpvScopeDevice || scope == SpvScopeQueueFamily;
}

void reference_pass_fence(Reference *reference, uint32_t scope_operand, WorldDirection direction)
{
    uint64_t semantics = ir_operand(reference->instruction, scope_operand + 1)->bits;
    uint32_t orders =
        SpvMemorySemanticsAcquireReleaseMask |
        (direction == WORLD_READ ? SpvMemorySemanticsAcquireMask : SpvMemorySemanticsReleaseMask);
    bool is_wide = spans_device(reference, scope_operand),
         spans_workgroup =
             is_wide || ir_operand(reference->instruction, scope_operand)->bits == SpvScopeWorkgroup;
    for (unsigned is_texel = 0; is_texel < 2 && semantics & orders; is_texel++) {
        if (!(semantics &
              (is_texel ? SpvMemorySemanticsImageMemoryMask : SpvMemorySemanticsUniformMemoryMask)))
            continue;
        reference->fences[reference->lane][direction][is_texel] += is_wide;
        reference->workgroup_fences[reference->lane][is_texel] += spans_workgroup && direction == WORLD_WRITE;
    }
}

static void note_hand_over(Reference *reference, Word *word, WorldDirection direction)
{
    uint32_t size = reference->simulation->subgroup_size;
    if (direction == WORLD_WRITE) {
        word->writes.count++;
        word->writes.lane = reference->lane;
        word->writes.epoch = reference->epoch;
        word->writes.fences = reference->workgroup_fences[reference->lane][word->is_texel];
    } else if (word->writes.count && word->writes.epoch < reference->epoch &&
               word->writes.lane / size != reference->lane / size) {
        word->writes.is_handed_over |=
            reference->workgroup_fences[word->writes.lane][word->is_texel] > word->writes.fences;
    }
}

static bool is_atomic(const IrValue *instruction)
{
    return instruction->op == IR_SPIRV && strstr(instruction->spirv->name, "Atomic");
}

static void note_order(Reference *reference, const Place *place, WorldDirection direction)
{
    if (!is_buffer(place) || is_shared(place))
        return;
    WorldSharing sharing = !is_atomic(reference->instruction)
                               ? (place->is_coherent ? WORLD_COHERENT : WORLD_PRIVATE)
                           : spans_device(reference, 1) ? WORLD_ATOMIC
                                                        : WORLD_PRIVATE;
    if (!sharing && !may_race(place))
        return;
    Word *word = world_word(reference->simulation, address_of(place), place->is_texel);
    world_note_order(word, direction, reference->fences[reference->lane][direction][place->is_texel],
                     sharing);
    if (reference->simulation->stage == VKREFIT_STAGE_COMPUTE)
        note_hand_over(reference, word, direction);
}

static Scalar read_scalar(Reference *reference, const Place *place)
{
    if (is_buffer(place) && !is_shared(place))
        return world_load(reference->simulation, address_of(place), place->is_texel, place->type);
    return is_shared(place) && reference->shared_is_doubtful ? UNKNOWN_SCALAR : *own_scalar(reference, place);
}

static void write_scalar(Reference *reference, const Place *place, Scalar value)
{
    if (!is_buffer(place) || is_shared(place)) {
        *own_scalar(reference, place) = value;
        return;
    }
    value = world_resolve(reference->world, value, place->type->kind == IR_TYPE_FLOAT ? USE_FLOAT : USE_BITS);
    world_store(reference->simulation, address_of(place), place->is_texel, scalar_bytes(place->type), value);
}

void reference_load(Reference *reference, const Place *place, Scalar *result)
{
    for (uint32_t i = 0; ir_type_is_composite(place->type) && i < place->type->length; i++) {
        Place member = *place;
        move_to(&member, i);
        reference_load(reference, &member, result);
        result += member.type->scalar_count;
    }
    if (ir_type_is_composite(place->type))
        return;
    note_order(reference, place, WORLD_READ);
    if (is_lost(reference, place) ||
        (may_race(place) && note_access(reference, address_of(place), ACCESS_READ)))
        *result = UNKNOWN_SCALAR;
    else
        *result = read_scalar(reference, place);
}

/* Returns false if the write cannot be followed. */
static bool begin_write(Reference *reference, const Place *place)
{
    if (is_buffer(place) && reference->is_helper[reference->lane])
        return false;
    note_order(reference, place, WORLD_WRITE);
    if (!is_lost(reference, place))
        return true;
    if (is_shared(place))
        simulator_skip(reference->simulation,
                       "shared memory is written at an index that is unknown or out of bounds");
    if (is_buffer(place))
        spoil(reference, place->is_texel ? place->texel.image : place->resource);
    else
        reference_doubt(reference, reference->lane);
    return false;
}

/* Racing writes of one value are harmless. */
static Scalar settle_race(Reference *reference, const Place *place, Scalar value, unsigned race)
{
    Access *access = find(reference->arena, &reference->accesses, (Address[]){address_of(place)})->item;
    if (race != 1 << ACCESS_WRITE)
        return UNKNOWN_SCALAR;
    Scalar earlier = read_scalar(reference, place);
    bool agrees = earlier.bits == value.bits && earlier.input == value.input && earlier.error == value.error;
    return access->lane != SEVERAL || agrees ? value : UNKNOWN_SCALAR;
}

void reference_store(Reference *reference, const Place *place, const Scalar *values)
{
    for (uint32_t i = 0; ir_type_is_composite(place->type) && i < place->type->length; i++) {
        Place member = *place;
        move_to(&member, i);
        reference_store(reference, &member, values);
        values += member.type->scalar_count;
    }
    if (ir_type_is_composite(place->type) || !begin_write(reference, place))
        return;
    Scalar value = *values;
    if (may_race(place)) {
        unsigned race = note_access(reference, address_of(place), ACCESS_WRITE);
        if (reference->is_doubtful[reference->lane])
            value = UNKNOWN_SCALAR;
        else if (race)
            value = settle_race(reference, place, value, race);
    }
    write_scalar(reference, place, value);
}

/* ---- Atomics and other instructions ---- */

static LowerAtomic atomic_of(SpvOp opcode)
{
    switch (opcode) {
    case SpvOpAtomicExchange: return LOWER_ATOMIC_EXCHANGE;
    case SpvOpAtomicCompareExchange: return LOWER_ATOMIC_COMPARE_EXCHANGE;
    case SpvOpAtomicSMin: return LOWER_ATOMIC_IMIN;
    case SpvOpAtomicUMin: return LOWER_ATOMIC_UMIN;
    case SpvOpAtomicSMax: return LOWER_ATOMIC_IMAX;
    case SpvOpAtomicUMax: return LOWER_ATOMIC_UMAX;
    case SpvOpAtomicAnd: return LOWER_ATOMIC_AND;
    case SpvOpAtomicOr: return LOWER_ATOMIC_OR;
    case SpvOpAtomicXor: return LOWER_ATOMIC_XOR;
    case SpvOpAtomicFMinEXT: return LOWER_ATOMIC_FMIN;
    case SpvOpAtomicFMaxEXT: return LOWER_ATOMIC_FMAX;
    case SpvOpAtomicFAddEXT: return LOWER_ATOMIC_FADD;
    default: return LOWER_ATOMIC_ADD;
    }
}

/* Where atomics of one commutative kind race, what they return is unknown, but not what they leave. */
static void modify(Reference *reference, const Place *place, SpvOp opcode)
{
    const IrValue *instruction = reference->instruction;
    *reference_result(reference) = UNKNOWN_SCALAR;
    if (!begin_write(reference, place))
        return;
    if (!reference->stage->knows_lanes) {
        spoil(reference, place->is_texel ? place->texel.image : place->resource);
        return;
    }
    note_order(reference, place, WORLD_READ);
    LowerAtomic atomic = atomic_of(opcode);
    bool is_float = place->type->scalar_kind == IR_TYPE_FLOAT;
    Scalar data = {.bits = opcode == SpvOpAtomicIDecrement ? -1 : 1}, comparand = {0};
    if (instruction->operand_count > 3)
        data = world_resolve(reference->world,
                             *reference_operand(reference, opcode == SpvOpAtomicCompareExchange ? 4 : 3),
                             is_float ? USE_FLOAT : USE_NUMBER);
    if (opcode == SpvOpAtomicCompareExchange)
        comparand = world_resolve(reference->world, *reference_operand(reference, 5), USE_INDEX);

    unsigned race = note_access(reference, address_of(place), ACCESS_ATOMIC + atomic);
    Scalar old =
        world_resolve(reference->world, read_scalar(reference, place), is_float ? USE_FLOAT : USE_INDEX);
    Scalar new = {.bits =
                      simulator_atomic(atomic, place->type->bit_size, old.bits,
                                       opcode == SpvOpAtomicISub ? -data.bits : data.bits, comparand.bits)};
    bool commutes = race == 1U << (ACCESS_ATOMIC + atomic) && atomic < LOWER_ATOMIC_EXCHANGE;
    if (old.error + data.error + comparand.error > 0 || (race && !commutes) ||
        reference->world->has_doubtful_branch)
        new = UNKNOWN_SCALAR;
    write_scalar(reference, place, new);
    if (!race || (commutes && reference->world->trusts_atomics))
        *reference_result(reference) = old;
}

static void follow_chain(Reference *reference, Place place, uint32_t base, bool has_element)
{
    const IrAnnotations *annotations = reference->instruction->spirv->operand_types[base]->annotations;
    int64_t element = 0;
    if (!is_buffer(&place))
        reference_refuse(reference);
    place.is_lost |= has_element && !reference_integer(reference, base + 1, 0, USE_INDEX, &element);
    place.offset += element * ir_decoration_literal(annotations, IR_NO_MEMBER, SpvDecorationArrayStride, 0);
    for (uint32_t i = base + 1 + has_element; i < reference->instruction->operand_count; i++)
        reference_step(reference, &place, i);
    reference_define_place(reference, &place);
}

static void follow_raw_chain(Reference *reference, Place place)
{
    int64_t numbers[3];
    for (unsigned i = 0; i < 3; i++)
        place.is_lost |= !reference_integer(reference, 1 + i, 0, USE_INDEX, &numbers[i]);
    place.offset += (uint32_t)(numbers[0] * numbers[1] + numbers[2]);
    place.type = reference->instruction->type->element;
    reference_define_place(reference, &place);
}

static void copy_pointee(Reference *reference)
{
    const IrValue *instruction = reference->instruction, *to = ir_operand(instruction, 0),
                  *from = ir_operand(instruction, 1);
    const IrType *type = (ir_type_is_untyped_pointer(from->type) ? to : from)->type->element;
    Place source = reference_typed_place(reference, from, type),
          target = reference_typed_place(reference, to, type);
    Scalar *values = arena_array(reference->arena, Scalar, type->scalar_count);
    reference_load(reference, &source, values);
    reference_store(reference, &target, values);
}

static void copy_bytes(Reference *reference, Place target)
{
    Place source = reference_place(reference, ir_operand(reference->instruction, 1));
    source.type = target.type = ir_int_type(reference->shader, 8);
    for (uint64_t i = 0; i < ir_operand(reference->instruction, 2)->bits;
         i++, source.offset++, target.offset++) {
        Scalar byte;
        reference_load(reference, &source, &byte);
        reference_store(reference, &target, &byte);
    }
}

static bool execute_on_memory(Reference *reference)
{
    const IrValue *instruction = reference->instruction;
    SpvOp opcode = instruction->spirv->opcode;
    uint32_t base = instruction->operand_count > 1 && ir_operand(instruction, 0)->op == IR_NAMED_TYPE;
    if (!instruction->operand_count || ir_operand(instruction, base)->type->kind != IR_TYPE_POINTER)
        return opcode == SpvOpMemoryBarrier || opcode == SpvOpNop ||
               opcode == SpvOpBeginInvocationInterlockEXT || opcode == SpvOpEndInvocationInterlockEXT;
    const IrValue *pointer = ir_operand(instruction, base);
    Place place = reference_typed_place(reference, pointer,
                                        opcode == SpvOpAtomicStore ? ir_operand(instruction, 3)->type
                                                                   : instruction->type);
    if (base)
        place.type = ir_operand(instruction, 0)->named_type;
    switch (opcode) {
    case SpvOpCopyMemory: copy_pointee(reference); return true;
    case SpvOpCopyMemorySized: copy_bytes(reference, place); return true;
    case SpvOpUntypedAccessChainKHR:
    case SpvOpUntypedInBoundsAccessChainKHR: follow_chain(reference, place, base, false); return true;
    case SpvOpUntypedPtrAccessChainKHR:
    case SpvOpUntypedInBoundsPtrAccessChainKHR:
    case SpvOpPtrAccessChain:
    case SpvOpInBoundsPtrAccessChain: follow_chain(reference, place, base, true); return true;
    case SpvOpRawAccessChainNV: follow_raw_chain(reference, place); return true;
    case SpvOpBufferPointerEXT:
        place = reference_handle(reference, pointer, instruction->type->element);
        reference_define_place(reference, &place);
        return true;
    case SpvOpUntypedArrayLengthKHR:
    case SpvOpArrayLength:
        move_to(&place, instruction->spirv->literals[0]);
        *reference_result(reference) =
            (Scalar){.bits = (SIMULATOR_BUFFER_SIZE - place.offset) /
                             ir_decoration_literal(place.type->annotations, IR_NO_MEMBER,
                                                   SpvDecorationArrayStride, 1)};
        return true;
    case SpvOpAtomicFMinEXT:
    case SpvOpAtomicFMaxEXT:
    case SpvOpAtomicFAddEXT: modify(reference, &place, opcode); return true;
    case SpvOpAtomicLoad: reference_load(reference, &place, reference_result(reference)); return true;
    case SpvOpAtomicStore: reference_store(reference, &place, reference_operand(reference, 3)); return true;
    default:
        if (opcode < SpvOpAtomicExchange || opcode > SpvOpAtomicXor)
            return false;
        modify(reference, &place, opcode);
        return true;
    }
}

bool reference_memory(Reference *reference)
{
    bool has_semantics = is_atomic(reference->instruction);
    if (has_semantics)
        reference_pass_fence(reference, 1, WORLD_WRITE);
    bool is_known = execute_on_memory(reference);
    if (has_semantics)
        reference_pass_fence(reference, 1, WORLD_READ);
    return is_known;
}
