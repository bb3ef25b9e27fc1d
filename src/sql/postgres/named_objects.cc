#include "sql/postgres/named_objects.h"

#include "sql/postgres/run/row_evaluator.h"
#include "sql/postgres/types/errors.h"

namespace winnow::pg {
namespace {

// Its job and that job's execution each have a copy.
Result<void> CountParameters(OpenPortal& portal, const SessionState& state) {
  constexpr std::size_t kUncountedBytes = std::size_t{32} << 10;
  std::size_t bytes = 0;
  for (const Value& value : portal.parameters) bytes += sizeof value + value.bytes().size();
  if (bytes <= kUncountedBytes) return {};
  portal.memory.emplace(state.for_queries().memory, MemoryUse::kQueries);
  return portal.memory->Resize(3 * bytes, "the statement's parameters");
}

}  // namespace

Result<std::shared_ptr<const Prepared>> NamedObjects::Prepare(std::shared_ptr<const Parsed> parsed,
                                                              std::vector<SqlType> parameters) {
  WINNOW_ASSIGN(std::shared_ptr<Prepared> prepared,
                MakePrepared(std::move(parsed), std::move(parameters), state_));
  if (const auto* execute = prepared->As<ExecuteStatement>()) {
    WINNOW_ASSIGN(const auto named, FindStatement(execute->name));
    prepared->description.columns = named->description.columns;
  } else if (const auto* fetch = prepared->As<FetchCursor>(); fetch != nullptr && !fetch->is_move) {
    WINNOW_ASSIGN(const auto cursor, FindPortal(fetch->name, "cursor"));
    prepared->description.columns = cursor->description().columns;
  }
  return prepared;
}

Result<void> NamedObjects::Keep(std::string_view name, std::shared_ptr<const Prepared> statement) {
  if (!name.empty() && statements_.contains(name)) {
    return Raise("42P05", "prepared statement \"{}\" already exists", name);
  }
  if (!name.empty() && statements_.size() >= kStatementsMax) {
    return Raise("54000", "a session may have {} prepared statements", kStatementsMax);
  }
  statements_[std::string(name)] = std::move(statement);
  return {};
}

Result<std::shared_ptr<const Prepared>> NamedObjects::FindStatement(std::string_view name) const {
  if (const auto found = statements_.find(name); found != statements_.end()) return found->second;
  if (name.empty()) return Raise("26000", "unnamed prepared statement does not exist");
  return Raise("26000", "prepared statement \"{}\" does not exist", name);
}

void NamedObjects::CloseStatement(std::string_view name) {
  if (const auto found = statements_.find(name); found != statements_.end()) {
    statements_.erase(found);
  }
}

void NamedObjects::CloseStatements() {
  std::erase_if(statements_, [](const auto& entry) { return !entry.first.empty(); });
}

Result<std::vector<Value>> NamedObjects::Evaluate(const ExecuteStatement& execute,
                                                  const Prepared& named, const Prepared& outer,
                                                  std::span<const Value> parameters) {
  const std::vector<SqlType>& types = named.description.parameters;
  if (execute.arguments.size() != types.size()) {
    return Raise(
        {.state = "42601",
         .detail = fmt::format("Expected {} parameters but got {}.", types.size(),
                               execute.arguments.size())},
        fmt::format("wrong number of parameters for prepared statement \"{}\"", execute.name));
  }
  std::vector<Value> values(types.size());
  for (std::size_t i = 0; i < types.size(); ++i) {
    WINNOW_ASSIGN(const BoundTerm argument, BindConstant(execute.arguments[i], types[i],
                                                         outer.description.parameters, state_));
    WINNOW_ASSIGN(values[i], EvaluateConstant(argument.term, state_, parameters));
  }
  return values;
}

Result<std::shared_ptr<OpenPortal>> NamedObjects::Open(std::string_view name,
                                                       std::shared_ptr<const Prepared> statement,
                                                       std::vector<Value> parameters) {
  if (!name.empty() && portals_.contains(name)) {
    return Raise("42P03", "cursor \"{}\" already exists", name);
  }
  if (!name.empty() && portals_.size() >= kPortalsMax) {
    return Raise("54000", "a session may have {} cursors", kPortalsMax);
  }
  if (const auto* execute = statement->As<ExecuteStatement>()) {
    WINNOW_ASSIGN(auto named, FindStatement(execute->name));
    if (named->As<ExecuteStatement>() != nullptr) return Unsupported("EXECUTE of an EXECUTE");
    WINNOW_ASSIGN(parameters, Evaluate(*execute, *named, *statement, parameters));
    statement = std::move(named);
  }
  auto portal = std::make_shared<OpenPortal>();
  portal->name = name;
  portal->number = next_portal_++;
  portal->prepared = std::move(statement);
  portal->parameters = std::move(parameters);
  WINNOW_TRY(CountParameters(*portal, state_));
  if (const auto& columns = portal->description().columns) portal->formats.resize(columns->size());
  if (portal->prepared->As<CopyStatement>() != nullptr) WINNOW_TRY(DescribeCopy(*portal, state_));
  std::shared_ptr<OpenPortal>& place = portals_[portal->name];
  if (place) place->feed.reset();
  place = portal;
  return portal;
}

Result<std::shared_ptr<OpenPortal>> NamedObjects::FindPortal(std::string_view name,
                                                             std::string_view noun) const {
  if (const auto found = portals_.find(name); found != portals_.end()) return found->second;
  return Raise("34000", "{} \"{}\" does not exist", noun, name);
}

// The door may still hold a portal, so its job is ended here.
template <class Test>
void NamedObjects::ClosePortalsIf(const Test& test) {
  std::erase_if(portals_, [&](const auto& entry) {
    if (!test(*entry.second)) return false;
    entry.second->feed.reset();
    return true;
  });
}

void NamedObjects::ClosePortal(std::string_view name) {
  ClosePortalsIf([&](const OpenPortal& portal) { return portal.name == name; });
}

void NamedObjects::ClosePortals(std::uint64_t first) {
  ClosePortalsIf([&](const OpenPortal& portal) { return portal.number >= first; });
}

void NamedObjects::ClosePortalsOfTransaction(bool commits) {
  ClosePortalsIf(
      [&](const OpenPortal& portal) { return !(commits ? portal.is_held : portal.has_survived); });
}

void NamedObjects::KeepHeldPortals() {
  for (const auto& [name, portal] : portals_) portal->has_survived = true;
}

}  // namespace winnow::pg
