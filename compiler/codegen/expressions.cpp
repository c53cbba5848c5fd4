#include "compiler/codegen/expressions.h"

#include "runtime/base/overloaded.h"

namespace gyre::codegen {
namespace {

using namespace logical;

/// One call of a built-in function on words. Each member gives nothing for operations that are not its own.
class Application {
 public:
  Application(Emitter& out, const Expression& expression, Operation operation, TypeId type,
              std::vector<Value> operands)
      : out_(out),
        ir_(out.ir),
        expression_(expression),
        operation_(operation),
        type_(type),
        kind_(out.kind_of(type)),
        operands_(std::move(operands)) {}

  Value emit() {
    std::optional<Value> result;
    if (operation_ == Operation::Reinterpret) {
      result = expression_.type == kFloatType ? from_real(out_, real(0)) : operands_[0];
    } else if (kind_ == Kind::Float) {
      result = on_floats();
    } else if (is_numeric(kind_) && !operands_.empty()) {
      result = on_integers();
      if (!result) result = on_bits();
    }
    if (result && out_.is_exact && expression_.type == kFloatType)
      fail_if((*result & ~kSignBit) >= from_float(std::numeric_limits<double>::infinity()));
    return result ? *result : in_runtime();
  }

 private:
  Value real(size_t operand) { return to_real(out_, operands_[operand]); }
  void fail_if(Value failed) { out_.fail_if(failed, operation_, type_, operands_, expression_.span); }
  [[nodiscard]] bool checks_overflow() const {
    return kind_ == Kind::Number && (!out_.plan.schedule.wrap || out_.is_exact);
  }

  Value checked(Op op, Op overflows, Value left, Value right) {
    if (checks_overflow()) fail_if(ir_.apply(overflows, left, right));
    return ir_.apply(op, left, right);
  }

  Value negated() { return checked(Op::Subtract, Op::SubtractOverflows, ir_.value(0), operands_[0]); }

  Value divided(bool remainder) {
    const Value dividend = operands_[0];
    const Value divisor = operands_[1];
    fail_if(equal(divisor, 0));
    if (kind_ == Kind::Unsigned) return remainder ? dividend % divisor : dividend / divisor;
    // The processor traps on the least number over -1. Over 1, it gives the wrapped result.
    const Value overflows = equal(dividend, kSignBit) & equal(divisor, ~Word{0});
    if (!remainder && checks_overflow()) fail_if(overflows);
    return ir_.apply(remainder ? Op::SignedRemainder : Op::SignedDivide, dividend,
                     ir_.select(overflows, 1, divisor));
  }

  std::optional<Value> on_integers() {
    const Value first = operands_.front();
    const Value last = operands_.back();
    switch (operation_) {
      case Operation::Add:
        if (const auto* sink = std::get_if<MicrostepSink>(&out_.plan.schedule.tasks[out_.task].sink);
            sink != nullptr && sink->needs_small_values)
          out_.give_up_if((first | last) >= MicrostepSink::kSmall);
        if (out_.is_exact && kind_ == Kind::Unsigned) fail_if(first + last < first);
        return checked(Op::Add, Op::AddOverflows, first, last);
      case Operation::Subtract:
        if (out_.is_exact && kind_ == Kind::Unsigned) fail_if(first < last);
        return checked(Op::Subtract, Op::SubtractOverflows, first, last);
      case Operation::Multiply:
        return checked(Op::Multiply, Op::MultiplyOverflows, first, last);
      case Operation::Divide:
      case Operation::Modulo:
        return divided(operation_ == Operation::Modulo);
      case Operation::Negate:
        return negated();
      case Operation::Abs:
        return kind_ == Kind::Unsigned ? first : ir_.select(differs(sign_of(first), 0), negated(), first);
      case Operation::ToNumber:
      case Operation::ToUnsigned:
        return first;
      case Operation::ToFloat:
        return as_word(ir_.apply(kind_ == Kind::Number ? Op::SignedToReal : Op::UnsignedToReal, first));
      default:
        return std::nullopt;
    }
  }

  std::optional<Value> on_bits() {
    const Value first = operands_.front();
    const Value last = operands_.back();
    switch (operation_) {
      case Operation::BitAnd:
        return first & last;
      case Operation::BitOr:
        return first | last;
      case Operation::BitXor:
        return first ^ last;
      case Operation::BitNot:
        return first ^ ~Word{0};
      case Operation::ShiftLeft:
        return first << (last & 63);
      case Operation::ShiftRight:
        return ir_.apply(kind_ == Kind::Number ? Op::SignedShiftRight : Op::ShiftRight, first, last & 63);
      case Operation::ShiftRightUnsigned:
        return first >> (last & 63);
      case Operation::LogicalAnd:
        return as_word(differs(first, 0) & differs(last, 0));
      case Operation::LogicalOr:
        return as_word(differs(first, 0) | differs(last, 0));
      case Operation::LogicalXor:
        return as_word(differs(first, 0) ^ differs(last, 0));
      case Operation::LogicalNot:
        return as_word(equal(first, 0));
      default:
        return std::nullopt;
    }
  }

  Value truncated(Op conversion, Op below, double low, double high) {
    fail_if(!(ir_.apply(below, ir_.real(low), real(0)) & ir_.apply(Op::RealLess, real(0), ir_.real(high))));
    return ir_.apply(conversion, real(0));
  }

  std::optional<Value> on_floats() {
    const auto binary = [&](Op op) { return from_real(out_, ir_.apply(op, real(0), real(1))); };
    const auto unary = [&](Op op) { return from_real(out_, ir_.apply(op, real(0))); };
    switch (operation_) {
      case Operation::Add:
        return binary(Op::RealAdd);
      case Operation::Subtract:
        return binary(Op::RealSubtract);
      case Operation::Multiply:
        return binary(Op::RealMultiply);
      case Operation::Divide:
        return binary(Op::RealDivide);
      case Operation::Negate:
        return from_real(out_, to_real(out_, operands_[0] ^ kSignBit));
      case Operation::Abs:
        return operands_[0] & ~kSignBit;
      case Operation::Sqrt:
        return unary(Op::Sqrt);
      case Operation::Floor:
        return unary(Op::Floor);
      case Operation::Ceil:
        return unary(Op::Ceil);
      case Operation::ToFloat:
        return operands_[0];
      case Operation::ToNumber:
        return truncated(Op::RealToSigned, Op::RealAtMost, -0x1p63, 0x1p63);
      case Operation::ToUnsigned:
        return truncated(Op::RealToUnsigned, Op::RealLess, -1, 0x1p64);
      default:
        return std::nullopt;
    }
  }

  Value in_runtime() {
    const Value words = ir_.words(operands_);
    const Value succeeded =
        out_.call(offsetof(RuntimeCalls, apply),
                  {out_.morsel, static_cast<uint64_t>(operation_), type_.index, words, operands_.size()},
                  ir::Type::Word);
    out_.exit_if_stopped();
    if (can_fail(operation_, kind_, out_.plan.schedule.wrap)) fail_if(equal(succeeded, 0));
    return ir_.load(words);
  }

  Emitter& out_;
  ir::Builder& ir_;
  const Expression& expression_;
  Operation operation_;
  TypeId type_;
  Kind kind_;
  std::vector<Value> operands_;
};

Datum selected(Emitter& out, const Call& call, bool greatest) {
  Datum best = evaluate(out, call.operands.front());
  for (const Expression& operand : std::span(call.operands).subspan(1)) {
    Datum other = evaluate(out, operand);
    if (best.domain != other.domain) {
      best = {to_word(out, best)};
      other = {to_word(out, other)};
    }
    const Value wins =
        greatest ? is_less(out, best, other, operand.type) : is_less(out, other, best, operand.type);
    best = {out.ir.select(wins, other.value, best.value), best.domain};
  }
  return best;
}

Datum fails(Emitter& out, const Expression& operand) {
  const ir::Variable failed = out.ir.variable(1);
  const Block after = out.ir.block();
  out.catching(after, [&] { evaluate(out, operand); });
  failed.set(0);
  out.ir.jump_and_enter(after);
  return {failed.get()};
}

Datum called(Emitter& out, const Expression& expression, const Call& call) {
  const auto* operation = std::get_if<Operation>(&call.function);
  if (operation != nullptr && (*operation == Operation::Min || *operation == Operation::Max))
    return selected(out, call, *operation == Operation::Max);
  if (operation != nullptr && *operation == Operation::Fails) return fails(out, call.operands.front());
  std::vector<Value> operands =
      mapped(call.operands, [&](const Expression& own) { return to_word(out, evaluate(out, own)); });
  if (operation != nullptr) {
    const TypeId type = call.operands.empty() ? kNumberType : call.operands.front().type;
    return {Application(out, expression, *operation, type, std::move(operands)).emit()};
  }
  if (operands.empty()) operands.push_back(out.ir.value(0));  // Room for the result.
  const Value words = out.ir.words(operands);
  const Value succeeded = out.call(
      offsetof(RuntimeCalls, call),
      {out.morsel, std::get<FunctorId>(call.function).index, words, call.operands.size()}, ir::Type::Word);
  out.exit_if_stopped();
  const Value result = out.ir.load(words);
  if (out.plan.rewritten.fallibility()(expression))
    out.fail_if(equal(succeeded, 0), Operation::Fail, kSymbolType, {&result, 1}, expression.span);
  return {result};
}

}  // namespace

Datum evaluate(Emitter& out, const Expression& expression) {
  return match(
      expression.node, [&](VariableId variable) { return out.variables[variable].value(); },
      [&](const Constant& constant) {
        return constant_datum(out, constant.value, out.kind_of(expression.type));
      },
      [&](ParameterId parameter) {
        const auto& contexts = out.plan.rewritten.context_parameters;
        const auto context = contexts.find(parameter);
        return Datum{
            out.slot(context != contexts.end() ? Resource(context->second) : resource::Parameter{parameter})};
      },
      [&](const Superstep&) { return Datum{out.slot(resource::Context::Superstep)}; },
      [&](const Call& call) { return called(out, expression, call); });
}

Value holds(Emitter& out, const Comparison& comparison) {
  const Datum left = evaluate(out, comparison.left);
  return holds(out, comparison, left, evaluate(out, comparison.right));
}

Value holds(Emitter& out, const Comparison& comparison, const Datum& left, const Datum& right) {
  const TypeId type = comparison.left.type;
  switch (comparison.comparator) {
    case Comparator::Equal:
      return are_equal(out, left, right);
    case Comparator::NotEqual:
      return !are_equal(out, left, right);
    case Comparator::Less:
      return is_less(out, left, right, type);
    case Comparator::LessEqual:
      return !is_less(out, right, left, type);
    case Comparator::Greater:
      return is_less(out, right, left, type);
    case Comparator::GreaterEqual:
      break;
  }
  return !is_less(out, left, right, type);
}

}  // namespace gyre::codegen
