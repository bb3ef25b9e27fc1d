#include "sql/postgres/bind/windows.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "sql/postgres/bind/calls.h"
#include "sql/postgres/bind/coercion.h"
#include "sql/postgres/bind/expressions.h"
#include "sql/postgres/bind/grouping.h"
#include "sql/postgres/bind/terms.h"

namespace winnow::pg::binding {
namespace {

using WindowFunction = plan::Window::Function;

// The first are in the order of WindowFunction, and the others are not supported.
constexpr std::array<std::string_view, 11> kWindowFunctions = {
    "row_number", "rank",        "dense_rank", "lag",       "lead", "percent_rank",
    "cume_dist",  "first_value", "last_value", "nth_value", "ntile"};

// A window, with what it takes from those that it builds on.
struct WindowParts {
  std::span<const Node> partition_by;
  std::span<const SortItem> order_by;
  const WindowFrame* frame = nullptr;
};

// Adds to `parts` what they take from the window that they build on.
Result<void> InheritWindow(WindowParts& parts, const WindowSyntax& syntax, std::uint32_t position) {
  if (!parts.partition_by.empty()) {
    return RaiseAt(position, "42P20", "cannot override PARTITION BY clause of window \"{}\"",
                   syntax.name);
  }
  if (!parts.order_by.empty() && !syntax.order_by.empty()) {
    return RaiseAt(position, "42P20", "cannot override ORDER BY clause of window \"{}\"",
                   syntax.name);
  }
  if (syntax.frame && (parts.frame != nullptr || !parts.order_by.empty())) {
    return RaiseAt(position, "42P20", "cannot copy window \"{}\" because it has a frame clause",
                   syntax.name);
  }
  parts.partition_by = syntax.partition_by;
  if (parts.order_by.empty()) parts.order_by = syntax.order_by;
  if (syntax.frame) parts.frame = &*syntax.frame;
  return {};
}

// A window builds only on those of `named`, each of which builds only on those before it.
Result<WindowParts> PartsOfWindow(const WindowSyntax& syntax, std::span<const WindowSyntax> named) {
  WindowParts parts = {syntax.partition_by, syntax.order_by,
                       syntax.frame ? &*syntax.frame : nullptr};
  for (std::string_view base = syntax.base; !base.empty();) {
    const auto found = std::ranges::find(named, base, &WindowSyntax::name);
    if (found == named.end()) {
      return RaiseAt(syntax.begin, "42704", "window \"{}\" does not exist", base);
    }
    WINNOW_TRY(InheritWindow(parts, *found, syntax.begin));
    base = found->base;
    named = named.first(found - named.begin());
  }
  return parts;
}

Result<PendingWindow> BindWindowKeys(Scope& scope, const WindowParts& parts) {
  const Override within(scope.clause,
                        Clause{"window definitions", Clause::kAggregates | Clause::kSubqueries});
  PendingWindow window;
  WINNOW_ASSIGN(window.order, BindSortTerms(scope, parts.order_by));
  WINNOW_ASSIGN(window.partition, BindTerms(scope, parts.partition_by));
  for (Term& key : window.partition) WINNOW_TRY(RequireOrder(scope.binder, key, true));
  return window;
}

Result<plan::Window::FrameEnd> EndOfFrame(const WindowFrame* frame) {
  using End = plan::Window::FrameEnd;
  if (frame == nullptr) return End::kLastPeer;
  if (frame->start.kind == FrameBound::Kind::kUnboundedPreceding) {
    if (frame->end.kind == FrameBound::Kind::kUnboundedFollowing) return End::kPartitionEnd;
    if (frame->end.kind == FrameBound::Kind::kCurrentRow) {
      return frame->unit == WindowFrame::Unit::kRows ? End::kCurrentRow : End::kLastPeer;
    }
  }
  return Unsupported("a window frame that slides");
}

Failure NoSuchWindowFunction(const Node& node, std::span<const Term> arguments) {
  std::vector<std::string> types;
  for (const Term& argument : arguments) types.push_back(NameOf(argument.type.unmodified()));
  return RaiseAt(node.position, "42883", "function {}({}) does not exist", node.text,
                 fmt::join(types, ", "));
}

// Gives the type of its result.
Result<SqlType> BindWindowOperands(Scope& scope, const Node& node, PendingCall& call) {
  if (!IsWindowFunctionName(node.text)) return BindAggregateOperands(scope, node, call);
  const auto place = std::ranges::find(kWindowFunctions, node.text) - kWindowFunctions.begin();
  if (place >= static_cast<std::ptrdiff_t>(WindowFunction::kAggregate)) {
    return Locate(node.position, Unsupported(fmt::format("window function {}", node.text)));
  }
  if (node.clauses->filter) {
    return Locate(node.position, Unsupported("FILTER of a window function that is no aggregate"));
  }
  call.function = static_cast<WindowFunction>(place);
  std::vector<Term>& arguments = call.arguments;
  WINNOW_ASSIGN(arguments, BindTerms(scope, node.children));
  if (call.function < WindowFunction::kLag) {
    if (!arguments.empty()) return NoSuchWindowFunction(node, arguments);
    return kInt8Type;
  }

  if (arguments.empty() || arguments.size() > 3 ||
      (arguments.size() > 1 &&
       FindCast(arguments[1].type, kInt4Type, CastContext::kImplicit) == nullptr) ||
      (arguments.size() > 2 && !CommonType(std::array{arguments[0].type, arguments[2].type}, ""))) {
    return NoSuchWindowFunction(node, arguments);
  }
  if (arguments.size() < 2) arguments.push_back(Constant(kInt4Type, Value::Int(1)));
  if (arguments.size() < 3) arguments.push_back(Constant({}));
  WINNOW_TRY(Convert(scope.binder, arguments[1], kInt4Type));
  WINNOW_ASSIGN(const SqlType type,
                Unify(scope.binder, std::array{&arguments[0], &arguments[2]}, node.text));
  return type.unmodified();
}

}  // namespace

bool IsWindowFunctionName(std::string_view name) {
  return std::ranges::find(kWindowFunctions, name) != kWindowFunctions.end();
}

Result<Term> BindWindowCall(Scope& scope, const Node& node) {
  if (node.clauses == nullptr || !node.clauses->over) {
    return RaiseAt(node.position, "42809", "window function {} requires an OVER clause", node.text);
  }
  if (node.clauses->is_distinct || !node.clauses->order_by.empty()) {
    return RaiseAt(node.position, "0A000", "{} is not implemented for window functions",
                   node.clauses->is_distinct ? "DISTINCT" : "aggregate ORDER BY");
  }
  constexpr std::string_view kArguments = "the arguments of a window function";
  const Clause around = scope.clause;
  if (around.name == kArguments) {
    return RaiseAt(node.position, "42P20", "window function calls cannot be nested");
  }
  if ((around.allows & Clause::kWindows) == 0) {
    return RaiseAt(node.position, "42P20", "window functions are not allowed in {}", around.name);
  }
  const Override within(scope.clause,
                        Clause{kArguments, Clause::kAggregates | Clause::kSubqueries});
  PendingCall call;
  WINNOW_ASSIGN(const SqlType type, BindWindowOperands(scope, node, call));
  WINNOW_ASSIGN(const WindowParts parts, PartsOfWindow(*node.clauses->over, scope.named_windows));
  if (call.function == WindowFunction::kAggregate) {
    WINNOW_ASSIGN(call.frame_end, Located(node.position, EndOfFrame(parts.frame)));
  }
  WINNOW_ASSIGN(PendingWindow keys, BindWindowKeys(scope, parts));
  WINNOW_TRY(scope.binder.CountRelation());

  auto window = std::ranges::find_if(scope.windows, [&](const PendingWindow& other) {
    return std::ranges::equal(other.partition, keys.partition, IsSameTerm) &&
           IsSameOrder(other.order, keys.order);
  });
  if (window == scope.windows.end()) window = scope.windows.insert(window, std::move(keys));
  return scope.binder.Read(AddCall(scope.binder, window->calls, std::move(call), type));
}

Result<void> CheckNamedWindows(Scope& scope) {
  for (std::size_t i = 0; i < scope.named_windows.size(); ++i) {
    const WindowSyntax& syntax = scope.named_windows[i];
    const std::span<const WindowSyntax> before = scope.named_windows.first(i);
    if (std::ranges::find(before, syntax.name, &WindowSyntax::name) != before.end()) {
      return RaiseAt(syntax.begin, "42P20", "window \"{}\" is already defined", syntax.name);
    }
    WINNOW_TRY(scope.binder.CountRelation());
    WINNOW_ASSIGN(const WindowParts parts, PartsOfWindow(syntax, before));
    WINNOW_TRY(BindWindowKeys(scope, parts));
  }
  return {};
}

void PlanWindows(Scope& scope, Relation& relation) {
  for (PendingWindow& pending : scope.windows) {
    Projection operands(scope.binder, scope.first_slot);
    plan::Window window;
    plan::Sort sort;
    for (Term& key : pending.partition) {
      window.partition.push_back(operands.Add(std::move(key)));
      sort.keys.push_back({window.partition.back()});
    }
    for (SortTerm& key : pending.order) {
      window.order.push_back(operands.Add(std::move(key.term)));
      sort.keys.push_back({window.order.back(), key.is_descending, key.nulls_first});
    }
    for (PendingCall& call : pending.calls) {
      window.calls.push_back({call.function, PlanCall(call, operands), call.frame_end});
    }
    operands.Finish(relation);
    if (!sort.keys.empty()) Stack(relation, std::move(sort));
    Stack(relation, std::move(window));
  }
}

}  // namespace winnow::pg::binding
