#include "compiler/codegen/ir.h"

#include <llvm-c/BitWriter.h>

#include <algorithm>
#include <array>
#include <vector>

namespace gyre::ir {

Module::Module()
    : context_(LLVMContextCreate()), module_(LLVMModuleCreateWithNameInContext("gyre", context_)) {}

Module::~Module() {
  LLVMDisposeModule(module_);
  LLVMContextDispose(context_);
}

std::string take_bytes(LLVMMemoryBufferRef buffer) {
  const std::unique_ptr<LLVMOpaqueMemoryBuffer, void (*)(LLVMMemoryBufferRef)> owned(buffer,
                                                                                     LLVMDisposeMemoryBuffer);
  return {LLVMGetBufferStart(buffer), LLVMGetBufferSize(buffer)};
}

std::string Module::text() const { return take_bytes(LLVMWriteBitcodeToMemoryBuffer(module_)); }

void Module::rename(const std::string& function, const std::string& name) const {
  LLVMSetValueName2(LLVMGetNamedFunction(module_, function.c_str()), name.data(), name.size());
}

Value Variable::get() const { return builder->wrap(LLVMBuildLoad2(builder->builder_, type, slot, "")); }

void Variable::set(Operand value) const { LLVMBuildStore(builder->builder_, builder->resolve(value), slot); }

Builder::Builder(Module& module, const std::string& name)
    : module_(module.get()),
      context_(LLVMGetModuleContext(module_)),
      builder_(LLVMCreateBuilderInContext(context_)),
      word_(LLVMInt64TypeInContext(context_)),
      pointer_(LLVMPointerTypeInContext(context_, 0)),
      function_(LLVMAddFunction(module_, name.c_str(),
                                LLVMFunctionType(LLVMVoidTypeInContext(context_), &pointer_, 1, 0))),
      start_(block()) {
  constexpr std::string_view kNoUnwind = "nounwind";
  const unsigned kind = LLVMGetEnumAttributeKindForName(kNoUnwind.data(), kNoUnwind.size());
  LLVMAddAttributeAtIndex(function_, LLVMAttributeFunctionIndex, LLVMCreateEnumAttribute(context_, kind, 0));
  enter(start_);
}

Builder::~Builder() { LLVMDisposeBuilder(builder_); }

Value Builder::truth(bool holds) {
  return wrap(LLVMConstInt(LLVMInt1TypeInContext(context_), holds ? 1 : 0, 0));
}

Value Builder::real(double number) { return wrap(LLVMConstReal(LLVMDoubleTypeInContext(context_), number)); }

Value Builder::arithmetic(LLVMOpcode opcode, Value left, Operand right) {
  const bool is_neutral = opcode == LLVMMul ? right.constant == 1
                                            : right.constant == 0 && (opcode == LLVMAdd || opcode == LLVMXor);
  if (right.ref == nullptr && is_neutral) return left;
  return wrap(LLVMBuildBinOp(builder_, opcode, left.ref, resolve(right), ""));
}

Value Builder::compare(LLVMIntPredicate predicate, Value left, Operand right) {
  return wrap(LLVMBuildICmp(builder_, predicate, left.ref, resolve(right), ""));
}

Value Builder::compare_reals(LLVMRealPredicate predicate, Value left, Value right) {
  return wrap(LLVMBuildFCmp(builder_, predicate, left.ref, right.ref, ""));
}

Value Builder::select(Value condition, Operand chosen, Operand otherwise) {
  return wrap(LLVMBuildSelect(builder_, condition.ref, resolve(chosen), resolve(otherwise), ""));
}

Value Builder::widen(Value condition) {
  return wrap(LLVMBuildZExtOrBitCast(builder_, condition.ref, word_, ""));
}

Value Builder::to_integer(LLVMOpcode conversion, Value operand) {
  return wrap(LLVMBuildCast(builder_, conversion, operand.ref, word_, ""));
}

Value Builder::to_real(LLVMOpcode conversion, Value operand) {
  return wrap(LLVMBuildCast(builder_, conversion, operand.ref, LLVMDoubleTypeInContext(context_), ""));
}

Value Builder::to_pointer(Value address) {
  return wrap(LLVMBuildIntToPtr(builder_, address.ref, pointer_, ""));
}

Value Builder::intrinsic(std::string_view name, std::initializer_list<Value> operands) {
  std::vector<LLVMValueRef> refs;
  for (const Value& operand : operands) refs.push_back(operand.ref);
  LLVMTypeRef type = LLVMTypeOf(refs.front());
  LLVMValueRef callee =
      LLVMGetIntrinsicDeclaration(module_, LLVMLookupIntrinsicID(name.data(), name.size()), &type, 1);
  return wrap(LLVMBuildCall2(builder_, LLVMGlobalGetValueType(callee), callee, refs.data(),
                             static_cast<unsigned>(refs.size()), ""));
}

Value Builder::member(Value aggregate, unsigned position) {
  return wrap(LLVMBuildExtractValue(builder_, aggregate.ref, position, ""));
}

Value Builder::at(Value pointer, Operand bytes) {
  if (bytes.ref == nullptr && bytes.constant == 0) return pointer;
  LLVMValueRef offset = resolve(bytes);
  return wrap(LLVMBuildGEP2(builder_, LLVMInt8TypeInContext(context_), pointer.ref, &offset, 1, ""));
}

namespace {

/// Wide codes in rows are aligned only as cells.
void describe_access(LLVMValueRef access, unsigned bytes, LLVMAtomicOrdering ordering) {
  LLVMSetAlignment(access, ordering == LLVMAtomicOrderingNotAtomic ? std::min(bytes, 4U) : bytes);
  LLVMSetOrdering(access, ordering);
}

}  // namespace

Value Builder::load(Value pointer, unsigned bytes, LLVMAtomicOrdering ordering) {
  LLVMValueRef loaded = LLVMBuildLoad2(builder_, LLVMIntTypeInContext(context_, 8 * bytes), pointer.ref, "");
  describe_access(loaded, bytes, ordering);
  return widen(wrap(loaded));
}

Value Builder::load_pointer(Value pointer) {
  return wrap(LLVMBuildLoad2(builder_, pointer_, pointer.ref, ""));
}

LLVMValueRef Builder::narrowed(Operand operand, unsigned bytes) {
  return LLVMBuildTruncOrBitCast(builder_, resolve(operand), LLVMIntTypeInContext(context_, 8 * bytes), "");
}

void Builder::store(Value pointer, Operand stored, unsigned bytes, LLVMAtomicOrdering ordering) {
  describe_access(LLVMBuildStore(builder_, narrowed(stored, bytes), pointer.ref), bytes, ordering);
}

Value Builder::exchange(Value pointer, Operand stored, unsigned bytes, LLVMAtomicOrdering ordering) {
  return widen(wrap(LLVMBuildAtomicRMW(builder_, LLVMAtomicRMWBinOpXchg, pointer.ref, narrowed(stored, bytes),
                                       ordering, 0)));
}

Value Builder::compare_exchange(Value pointer, Value expected, Value stored, unsigned bytes) {
  LLVMValueRef outcome =
      LLVMBuildAtomicCmpXchg(builder_, pointer.ref, narrowed(expected, bytes), narrowed(stored, bytes),
                             LLVMAtomicOrderingMonotonic, LLVMAtomicOrderingMonotonic, 0);
  return widen(member(wrap(outcome), 0));
}

void Builder::atomic_or(Value pointer, Value bits) {
  LLVMBuildAtomicRMW(builder_, LLVMAtomicRMWBinOpOr, pointer.ref, bits.ref, LLVMAtomicOrderingMonotonic, 0);
}

void Builder::prefetch(Value pointer) {
  const auto option = [&](unsigned value) {
    return wrap(LLVMConstInt(LLVMInt32TypeInContext(context_), value, 0));
  };
  // For reading, into every level of the data cache.
  intrinsic("llvm.prefetch", {pointer, option(0), option(3), option(1)});
}

Variable Builder::variable(Operand initial) {
  LLVMTypeRef type = LLVMTypeOf(resolve(initial));
  const Variable local{this, at_start([&] { return LLVMBuildAlloca(builder_, type, ""); }), type};
  local.set(initial);
  return local;
}

Value Builder::words(std::span<const Value> contents) {
  const Value memory = at_start(
      [&] { return wrap(LLVMBuildAlloca(builder_, LLVMArrayType2(word_, contents.size() + 1), "")); });
  for (size_t position = 0; position < contents.size(); ++position)
    store(at(memory, position * 8), contents[position]);
  return memory;
}

Value Builder::call(Value function, std::initializer_list<Operand> arguments, Returns returns) {
  std::vector<LLVMValueRef> refs;
  std::vector<LLVMTypeRef> types;
  for (const Operand& operand : arguments) types.push_back(LLVMTypeOf(refs.emplace_back(resolve(operand))));
  LLVMTypeRef result = returns == Returns::Word      ? word_
                       : returns == Returns::Pointer ? pointer_
                                                     : LLVMVoidTypeInContext(context_);
  const auto count = static_cast<unsigned>(refs.size());
  return wrap(LLVMBuildCall2(builder_, LLVMFunctionType(result, types.data(), count, 0), function.ref,
                             refs.data(), count, ""));
}

Block Builder::block() { return LLVMAppendBasicBlockInContext(context_, function_, ""); }

void Builder::branch(Value condition, Block taken, Block otherwise, Odds odds) {
  LLVMValueRef instruction = LLVMBuildCondBr(builder_, condition.ref, taken, otherwise);
  if (odds == Odds::Even) return;
  constexpr std::string_view kWeights = "branch_weights";
  const auto weight = [&](unsigned count) {
    return LLVMValueAsMetadata(LLVMConstInt(LLVMInt32TypeInContext(context_), count, 0));
  };
  std::array weights{LLVMMDStringInContext2(context_, kWeights.data(), kWeights.size()), weight(1),
                     weight(500)};
  LLVMSetMetadata(
      instruction, LLVMGetMDKindIDInContext(context_, "prof", 4),
      LLVMMetadataAsValue(context_, LLVMMDNodeInContext2(context_, weights.data(), weights.size())));
}

void Builder::leave_if(Value condition, Block target, Odds odds) {
  Block after = block();
  branch(condition, target, after, odds);
  enter(after);
}

Builder::Position Builder::move_to_end_of(Block earlier) {
  const Position current{LLVMGetInsertBlock(builder_), before_};
  before_ = LLVMGetBasicBlockTerminator(earlier);
  LLVMPositionBuilder(builder_, earlier, before_);
  return current;
}

}  // namespace gyre::ir
