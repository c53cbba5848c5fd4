#include <fmt/core.h>

#include <algorithm>

#include "compiler/check/constants.h"
#include "compiler/check/declarations.h"

namespace gyre::check {
namespace {

class ParameterDeclarer {
 public:
  ParameterDeclarer(const FlatProgram& flat, Context& context) : flat_(flat), context_(context) {
    for (const ParameterSetting& setting : flat.settings) {
      settings_.try_emplace(setting.instance->prefix + setting.assignment->parameter.text, &setting);
    }
  }

  void run() {
    // Outer ones first: an instance's parameter may stand for one of them.
    std::multimap<size_t, Scoped<ast::Parameter>> by_depth;
    for (const auto& parameter : flat_.parameters) {
      by_depth.emplace(std::ranges::count(parameter.scope->prefix, '.'), parameter);
    }
    for (const auto& [depth, parameter] : by_depth) declare(*parameter.item, *parameter.scope);
    for (const ParameterSetting& setting : flat_.settings) require_parameter(setting);
  }

 private:
  void declare(const ast::Parameter& source, const Scope& scope) {
    const ast::Name& name = source.name;
    if (name.text == "superstep") {
      context_.diagnostics.error(name.span, "'$superstep' is built in; give this parameter another name");
    } else if (const auto* constructor = context_.constructor_names.find_local(scope, name.text)) {
      context_.diagnostics.error(
          name.span, fmt::format("'${}' is also a constructor, at {}; rename one of the two", name.text,
                                 context_.diagnostics.place(constructor->span)));
    }
    const auto type = context_.find_type(scope, source.type);
    context_.parameter_names.declare(scope, name, type ? define(source, scope, *type) : std::nullopt,
                                     context_.diagnostics);
  }

  std::optional<ParameterId> define(const ast::Parameter& source, const Scope& scope, DeclaredTypeId type) {
    Parameter parameter{scope.instance + source.name.text, context_.base_of(type), std::nullopt,
                        context_.where(source.name.span)};
    const auto setting = settings_.find(parameter.name);
    if (setting != settings_.end()) {
      const ast::Term& value = setting->second->assignment->value;
      const Scope& outside = *setting->second->scope;
      if (value.form == ast::Term::Form::Dollar && !context_.constructor_names.find(outside, value.text)) {
        return same_as({value.text, value.span}, outside, parameter);
      }
      parameter.default_value = constant(value, outside, parameter);
    } else if (source.value) {
      parameter.default_value = constant(*source.value, scope, parameter);
    }
    return context_.program.parameters.add(std::move(parameter));
  }

  /// `.init a = C(inner = $outer)` makes the two one parameter.
  std::optional<ParameterId> same_as(const ast::Name& name, const Scope& scope, const Parameter& inner) {
    const auto outer =
        context_.find(context_.parameter_names, scope, name, "parameter", ".param").value_or(std::nullopt);
    if (!outer) return outer;
    if (Parameter& same = context_.program.parameters[*outer]; same.type == inner.type) {
      same.aliases.push_back(inner.name);
      return outer;
    }
    context_.diagnostics.error(name.span,
                               fmt::format("'{}' has the type {}, and '${}' has another", inner.name,
                                           context_.program.types[inner.type].name, name.text));
    return std::nullopt;
  }

  std::optional<Word> constant(const ast::Term& term, const Scope& scope, const Parameter& parameter) {
    const auto value = constant_value(term, parameter.type, scope, context_);
    if (!value) {
      context_.diagnostics.error(term.span,
                                 fmt::format("the value of '{}' must be a constant of type {}, written "
                                             "without operators",
                                             parameter.name, context_.program.types[parameter.type].name));
    }
    return value;
  }

  void require_parameter(const ParameterSetting& setting) {
    const ast::Name& name = setting.assignment->parameter;
    if (context_.parameter_names.find_local(*setting.instance, name.text) != nullptr ||
        context_.is_damaged(name.text)) {
      return;
    }
    const Scope alone{.prefix = setting.instance->prefix};
    context_.diagnostics.error(name.span,
                               fmt::format("this component has no parameter '{}'{}", name.text,
                                           did_you_mean(name.text, context_.parameter_names.visible(alone))));
  }

  const FlatProgram& flat_;
  Context& context_;
  std::map<std::string, const ParameterSetting*> settings_;  ///< The outermost for each parameter.
};

}  // namespace

void declare_parameters(const FlatProgram& flat, Context& context) { ParameterDeclarer(flat, context).run(); }

}  // namespace gyre::check
