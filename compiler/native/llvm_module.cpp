#include "compiler/native/llvm_module.h"

#include <llvm-c/Core.h>

#include <algorithm>
#include <bit>
#include <memory>
#include <stdexcept>
#include <string_view>

#include "runtime/base/lists.h"

namespace gyre::native {
namespace {

using ir::Op;
using ir::Type;
using Builder = std::unique_ptr<LLVMOpaqueBuilder, void (*)(LLVMBuilderRef)>;

LLVMTypeRef pipeline_type(LLVMContextRef context) {
  LLVMTypeRef pointer = LLVMPointerTypeInContext(context, 0);
  return LLVMFunctionType(LLVMVoidTypeInContext(context), &pointer, 1, 0);
}

LLVMAtomicOrdering ordering_of(const ir::Instruction& access) {
  constexpr std::array kOrderings{LLVMAtomicOrderingNotAtomic, LLVMAtomicOrderingMonotonic,
                                  LLVMAtomicOrderingAcquire, LLVMAtomicOrderingRelease};
  return kOrderings[static_cast<size_t>(access.order)];
}

class Translation {
 public:
  Translation(const ir::Function& source, LLVMValueRef target)
      : source_(source),
        target_(target),
        context_(LLVMGetModuleContext(LLVMGetGlobalParent(target))),
        owned_(LLVMCreateBuilderInContext(context_), LLVMDisposeBuilder),
        out_(owned_.get()),
        blocks_(source.exits.size()) {}

  void translate() {
    for (const ir::Block own : source_.layout)
      block(own) = LLVMAppendBasicBlockInContext(context_, target_, "");
    for (const ir::Instruction& instruction : std::span(source_.instructions).subspan(1)) {
      LLVMPositionBuilderAtEnd(out_, block(instruction.block));
      values_.push_back(instruction.op >= Op::Load ? effect(instruction) : computed(instruction));
    }
    for (const ir::Block own : source_.layout) {
      LLVMPositionBuilderAtEnd(out_, block(own));
      leave(source_.exit_of(own));
    }
  }

 private:
  LLVMBasicBlockRef& block(ir::Block own) { return blocks_[static_cast<size_t>(own)]; }
  [[nodiscard]] LLVMTypeRef integer(unsigned bits) const { return LLVMIntTypeInContext(context_, bits); }
  [[nodiscard]] LLVMValueRef number(uint64_t value, unsigned bits) const {
    return LLVMConstInt(integer(bits), value, 0);
  }

  [[nodiscard]] LLVMTypeRef type_of(Type type) const {
    if (type == Type::Nothing) return LLVMVoidTypeInContext(context_);
    if (type == Type::Real) return LLVMDoubleTypeInContext(context_);
    return type == Type::Pointer ? LLVMPointerTypeInContext(context_, 0)
                                 : integer(type == Type::Word ? 64 : 1);
  }

  /// One that is overloaded on the type of its first operand.
  LLVMValueRef intrinsic(std::string_view name, std::vector<LLVMValueRef> operands) {
    LLVMTypeRef type = LLVMTypeOf(operands.front());
    LLVMValueRef callee = LLVMGetIntrinsicDeclaration(
        LLVMGetGlobalParent(target_), LLVMLookupIntrinsicID(name.data(), name.size()), &type, 1);
    return LLVMBuildCall2(out_, LLVMGlobalGetValueType(callee), callee, operands.data(),
                          static_cast<unsigned>(operands.size()), "");
  }

  LLVMValueRef computed(const ir::Instruction& instruction) {
    LLVMValueRef left = values_[instruction.operands[0]];
    LLVMValueRef right = values_[instruction.operands[1]];
    LLVMTypeRef type = type_of(instruction.type);
    const auto binary = [&](LLVMOpcode opcode) { return LLVMBuildBinOp(out_, opcode, left, right, ""); };
    const auto convert = [&](LLVMOpcode opcode) { return LLVMBuildCast(out_, opcode, left, type, ""); };
    const auto compare = [&](LLVMIntPredicate test) { return LLVMBuildICmp(out_, test, left, right, ""); };
    const auto overflows = [&](std::string_view name) {
      return LLVMBuildExtractValue(out_, intrinsic(name, {left, right}), 1, "");
    };
    // clang-format off
    switch (instruction.op) {
      case Op::Argument: return LLVMGetParam(target_, 0);
      case Op::Constant:
        return instruction.type == Type::Real ? LLVMConstReal(type, std::bit_cast<double>(instruction.immediate))
                                              : LLVMConstInt(type, instruction.immediate, 0);
      case Op::Local: return LLVMBuildAlloca(out_, LLVMArrayType2(integer(64), instruction.immediate), "");
      case Op::Cast: return convert(cast_opcode(left, instruction.type));
      case Op::At: return LLVMBuildGEP2(out_, integer(8), left, &right, 1, "");
      case Op::Add: return binary(LLVMAdd);
      case Op::Subtract: return binary(LLVMSub);
      case Op::Multiply: return binary(LLVMMul);
      case Op::Divide: return binary(LLVMUDiv);
      case Op::Remainder: return binary(LLVMURem);
      case Op::SignedDivide: return binary(LLVMSDiv);
      case Op::SignedRemainder: return binary(LLVMSRem);
      case Op::And: return binary(LLVMAnd);
      case Op::Or: return binary(LLVMOr);
      case Op::Xor: return binary(LLVMXor);
      case Op::ShiftLeft: return binary(LLVMShl);
      case Op::ShiftRight: return binary(LLVMLShr);
      case Op::SignedShiftRight: return binary(LLVMAShr);
      case Op::TrailingZeros: return intrinsic("llvm.cttz", {left, number(1, 1)});
      case Op::Select: return LLVMBuildSelect(out_, left, right, values_[instruction.operands[2]], "");
      case Op::RealAdd: return binary(LLVMFAdd);
      case Op::RealSubtract: return binary(LLVMFSub);
      case Op::RealMultiply: return binary(LLVMFMul);
      case Op::RealDivide: return binary(LLVMFDiv);
      case Op::Sqrt: return intrinsic("llvm.sqrt", {left});
      case Op::Floor: return intrinsic("llvm.floor", {left});
      case Op::Ceil: return intrinsic("llvm.ceil", {left});
      case Op::SignedToReal: return convert(LLVMSIToFP);
      case Op::UnsignedToReal: return convert(LLVMUIToFP);
      case Op::RealToSigned: return convert(LLVMFPToSI);
      case Op::RealToUnsigned: return convert(LLVMFPToUI);
      case Op::Equal: return compare(LLVMIntEQ);
      case Op::Differs: return compare(LLVMIntNE);
      case Op::Less: return compare(LLVMIntULT);
      case Op::AtMost: return compare(LLVMIntULE);
      case Op::SignedLess: return compare(LLVMIntSLT);
      case Op::AddOverflows: return overflows("llvm.sadd.with.overflow");
      case Op::SubtractOverflows: return overflows("llvm.ssub.with.overflow");
      case Op::MultiplyOverflows: return overflows("llvm.smul.with.overflow");
      case Op::RealLess: return LLVMBuildFCmp(out_, LLVMRealOLT, left, right, "");
      case Op::RealAtMost: return LLVMBuildFCmp(out_, LLVMRealOLE, left, right, "");
      case Op::IsNan: return LLVMBuildFCmp(out_, LLVMRealUNO, left, left, "");
      default: throw std::logic_error("an operation touches memory");
    }
    // clang-format on
  }

  static LLVMOpcode cast_opcode(LLVMValueRef value, Type to) {
    if (to == Type::Pointer) return LLVMIntToPtr;
    const LLVMTypeKind from = LLVMGetTypeKind(LLVMTypeOf(value));
    if (from == LLVMPointerTypeKind) return LLVMPtrToInt;
    return from == LLVMIntegerTypeKind && to == Type::Word ? LLVMZExt : LLVMBitCast;
  }

  LLVMValueRef call(const ir::Instruction& instruction) {
    std::vector<LLVMValueRef> arguments;
    for (const ir::Ref operand : std::span(instruction.operands).subspan(1)) {
      if (operand != 0) arguments.push_back(values_[operand]);
    }
    std::vector types = mapped(arguments, LLVMTypeOf);
    const auto count = static_cast<unsigned>(types.size());
    return LLVMBuildCall2(out_, LLVMFunctionType(type_of(instruction.type), types.data(), count, 0),
                          values_[instruction.operands[0]], arguments.data(), count, "");
  }

  LLVMValueRef effect(const ir::Instruction& access) {
    if (access.op == Op::Call) return call(access);
    LLVMValueRef offset = number(access.immediate, 64);
    LLVMValueRef address = values_[access.operands[0]];
    if (access.immediate != 0) address = LLVMBuildGEP2(out_, integer(8), address, &offset, 1, "");
    const bool is_narrow = access.bytes < 8;
    const auto operand = [&](size_t position) {
      LLVMValueRef value = values_[access.operands[position]];
      return is_narrow ? LLVMBuildTrunc(out_, value, integer(8U * access.bytes), "") : value;
    };
    const auto widened = [&](LLVMValueRef value) {
      return is_narrow ? LLVMBuildZExt(out_, value, integer(64), "") : value;
    };
    // Wide codes in rows are aligned only as cells.
    const auto described = [&](LLVMValueRef made) {
      LLVMSetAlignment(made,
                       access.order == ir::Order::Plain ? std::min<unsigned>(access.bytes, 4) : access.bytes);
      LLVMSetOrdering(made, ordering_of(access));
      return made;
    };
    const LLVMAtomicOrdering ordering = ordering_of(access);
    switch (access.op) {
      case Op::Load:
        return widened(described(LLVMBuildLoad2(
            out_, is_narrow ? integer(8U * access.bytes) : type_of(access.type), address, "")));
      case Op::Store:
        return described(LLVMBuildStore(out_, operand(1), address));
      case Op::Exchange:
        return widened(LLVMBuildAtomicRMW(out_, LLVMAtomicRMWBinOpXchg, address, operand(1), ordering, 0));
      case Op::CompareExchange:
        return widened(LLVMBuildExtractValue(
            out_, LLVMBuildAtomicCmpXchg(out_, address, operand(1), operand(2), ordering, ordering, 0), 0,
            ""));
      case Op::AtomicOr:
        return LLVMBuildAtomicRMW(out_, LLVMAtomicRMWBinOpOr, address, operand(1), ordering, 0);
      default:
        // For reading, into every level of the data cache.
        return intrinsic("llvm.prefetch", {address, number(0, 32), number(3, 32), number(1, 32)});
    }
  }

  void leave(const ir::Exit& exit) {
    if (exit.condition == 0) {
      exit.taken == ir::Block::None ? LLVMBuildRetVoid(out_) : LLVMBuildBr(out_, block(exit.taken));
      return;
    }
    LLVMValueRef branch =
        LLVMBuildCondBr(out_, values_[exit.condition], block(exit.taken), block(exit.otherwise));
    if (exit.odds == ir::Odds::Even) return;
    constexpr std::string_view kWeights = "branch_weights";
    std::array weights{LLVMMDStringInContext2(context_, kWeights.data(), kWeights.size()),
                       LLVMValueAsMetadata(number(1, 32)), LLVMValueAsMetadata(number(500, 32))};
    LLVMSetMetadata(
        branch, LLVMGetMDKindIDInContext(context_, "prof", 4),
        LLVMMetadataAsValue(context_, LLVMMDNodeInContext2(context_, weights.data(), weights.size())));
  }

  const ir::Function& source_;
  LLVMValueRef target_;
  LLVMContextRef context_;
  Builder owned_;
  LLVMBuilderRef out_;
  std::vector<LLVMBasicBlockRef> blocks_;
  std::vector<LLVMValueRef> values_{nullptr};
};

}  // namespace

Module::Module()
    : context_(LLVMContextCreate()), module_(LLVMModuleCreateWithNameInContext("gyre", context_)) {}

Module::~Module() {
  LLVMDisposeModule(module_);
  LLVMContextDispose(context_);
}

void Module::add_function(const ir::Function& function, const std::string& name, bool hidden) {
  LLVMValueRef target = LLVMAddFunction(module_, name.c_str(), pipeline_type(context_));
  if (hidden) LLVMSetVisibility(target, LLVMHiddenVisibility);
  constexpr std::string_view kNoUnwind = "nounwind";
  const unsigned kind = LLVMGetEnumAttributeKindForName(kNoUnwind.data(), kNoUnwind.size());
  LLVMAddAttributeAtIndex(target, LLVMAttributeFunctionIndex, LLVMCreateEnumAttribute(context_, kind, 0));
  Translation(function, target).translate();
}

void Module::add_program(const std::string& image, std::span<const std::string> functions,
                         std::span<const std::string> getters) {
  const auto add_constant = [&](LLVMValueRef value) {
    LLVMValueRef global = LLVMAddGlobal(module_, LLVMTypeOf(value), "");
    LLVMSetInitializer(global, value);
    LLVMSetGlobalConstant(global, 1);
    LLVMSetLinkage(global, LLVMPrivateLinkage);
    return global;
  };
  LLVMTypeRef pointer = LLVMPointerTypeInContext(context_, 0);
  std::vector table = mapped(functions, [&](const std::string& name) {
    return LLVMAddFunction(module_, name.c_str(), pipeline_type(context_));
  });
  std::array fields{LLVMAddGlobal(module_, pointer, "gyre_runtime_api"),
                    add_constant(LLVMConstStringInContext2(context_, image.data(), image.size(), 1)),
                    LLVMConstInt(LLVMInt64TypeInContext(context_), image.size(), 0),
                    add_constant(LLVMConstArray2(pointer, table.data(), table.size()))};
  LLVMValueRef program = add_constant(LLVMConstStructInContext(context_, fields.data(), fields.size(), 0));
  const Builder builder(LLVMCreateBuilderInContext(context_), LLVMDisposeBuilder);
  for (const std::string& name : getters) {
    LLVMValueRef getter = LLVMAddFunction(module_, name.c_str(), LLVMFunctionType(pointer, nullptr, 0, 0));
    LLVMPositionBuilderAtEnd(builder.get(), LLVMAppendBasicBlockInContext(context_, getter, ""));
    LLVMBuildRet(builder.get(), program);
  }
}

}  // namespace gyre::native
