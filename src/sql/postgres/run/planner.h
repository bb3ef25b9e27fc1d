// From relations to operators. A relation is opened with a request for all that is wanted of its
// rows. Filters, projections and sorts only add to that request on its way down, so that the step
// below them, such as a table's scan, can meet as much of it as possible at once.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "sql/postgres/run/operator.h"
#include "sql/postgres/run/terms.h"

namespace winnow::pg::run {

// Its slots, and those that its conditions read, are yielded by the relation, or fixed in the
// scope, or have definitions in terms of such slots.
struct Request {
  std::vector<Slot> slots = {};
  Conditions conditions = {};
  std::vector<plan::SortKey> order = {};
  // No more than so many rows will be read. More may be given.
  std::optional<std::uint64_t> limit = {};
  // Without a limit: the reader will stop once it has so many rows that suit it.
  std::optional<std::uint64_t> expected = {};
  bool is_relaxed = false;  // And it will sort those, so a few may come late.
  bool is_cursor = false;   // The rows go straight to a client, who may stop at any time.

  [[nodiscard]] bool is_plain() const { return conditions.empty() && order.empty(); }
  [[nodiscard]] bool is_limited() const { return limit || expected; }
};

// The operator's layout is request.slots.
Result<OwnedOperator> OpenRows(const SharedScope& scope, const Relation& relation, Request request);

// Moves the filters, projections and sorts at the top of `relation` into `request`, and gives the
// relation below them.
const Relation& Absorb(Scope& scope, const Relation& relation, Request& request);
// All that the request reads, before any definition is followed.
std::vector<Slot> SlotsRead(const Request& request);
// What the only input of `relation` must give, beside `slots`, for the request to be met above it.
std::vector<Slot> PassedSlots(const Scope& scope, const Relation& relation, const Request& request,
                              std::vector<Slot> slots = {});
// Those of `slots` that are needed to meet the request.
std::vector<Slot> WantedSlots(const Scope& scope, std::span<const Slot> slots,
                              const Request& request);

// Each of these opens one kind of step, and removes from the request the conditions and the order
// that it meets. Its operator has the slots that are needed for the rest. No condition Varies().
Result<OwnedOperator> OpenScan(const SharedScope& scope, const Relation& relation,
                               Request& request);
Result<OwnedOperator> OpenValues(const SharedScope& scope, const Relation& relation,
                                 Request& request);
Result<OwnedOperator> OpenVirtualScan(const SharedScope& scope, const Relation& relation,
                                      Request& request);
Result<OwnedOperator> OpenExpand(const SharedScope& scope, const Relation& relation,
                                 Request& request);
Result<OwnedOperator> OpenJoin(const SharedScope& scope, const Relation& relation,
                               Request& request);
Result<OwnedOperator> OpenLateralJoin(const SharedScope& scope, const Relation& relation,
                                      Request& request);
Result<OwnedOperator> OpenGroup(const SharedScope& scope, const Relation& relation,
                                Request& request);
Result<OwnedOperator> OpenWindow(const SharedScope& scope, const Relation& relation,
                                 Request& request);
Result<OwnedOperator> OpenSetOperation(const SharedScope& scope, const Relation& relation,
                                       Request& request);
Result<OwnedOperator> OpenWorkTable(const SharedScope& scope, const Relation& relation,
                                    Request& request);

}  // namespace winnow::pg::run
