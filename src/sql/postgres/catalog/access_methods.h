// The numbers of access methods and operator classes.
#pragma once

#include <array>
#include <string_view>

#include "sql/postgres/tables/definition.h"

namespace winnow::pg::catalog {

inline constexpr Oid kHeapMethodOid = 2;
// In the order of IndexMethod.
inline constexpr std::array<Oid, 7> kIndexMethodOids = {403, 405, 2742, 783, 3580, 10900, 10901};

constexpr Oid OidOfMethod(IndexMethod method) {
  return kIndexMethodOids[static_cast<std::size_t>(method)];
}

struct OperatorClass {
  IndexMethod method;
  std::string_view name;
  TypeId type;
};

// Those that an index has only if it names them. They are numbered in this order.
inline constexpr Oid kFirstOperatorClassOid = 11000;
inline constexpr auto kOperatorClasses = std::to_array<OperatorClass>({
    {IndexMethod::kBtree, "text_pattern_ops", TypeId::kText},
    {IndexMethod::kBtree, "varchar_pattern_ops", TypeId::kText},
    {IndexMethod::kBtree, "bpchar_pattern_ops", TypeId::kBpchar},
    {IndexMethod::kGin, "jsonb_path_ops", TypeId::kJsonb},
    {IndexMethod::kHnsw, "vector_l2_ops", TypeId::kVector},
    {IndexMethod::kHnsw, "vector_ip_ops", TypeId::kVector},
    {IndexMethod::kHnsw, "vector_cosine_ops", TypeId::kVector},
    {IndexMethod::kHnsw, "vector_l1_ops", TypeId::kVector},
    {IndexMethod::kHnsw, "halfvec_l2_ops", TypeId::kHalfvec},
    {IndexMethod::kHnsw, "halfvec_ip_ops", TypeId::kHalfvec},
    {IndexMethod::kHnsw, "halfvec_cosine_ops", TypeId::kHalfvec},
    {IndexMethod::kHnsw, "halfvec_l1_ops", TypeId::kHalfvec},
    {IndexMethod::kHnsw, "sparsevec_l2_ops", TypeId::kSparsevec},
    {IndexMethod::kHnsw, "sparsevec_ip_ops", TypeId::kSparsevec},
    {IndexMethod::kHnsw, "sparsevec_cosine_ops", TypeId::kSparsevec},
    {IndexMethod::kHnsw, "sparsevec_l1_ops", TypeId::kSparsevec},
    {IndexMethod::kHnsw, "bit_hamming_ops", TypeId::kBit},
    {IndexMethod::kHnsw, "bit_jaccard_ops", TypeId::kBit},
    {IndexMethod::kIvfflat, "vector_ip_ops", TypeId::kVector},
    {IndexMethod::kIvfflat, "vector_cosine_ops", TypeId::kVector},
    {IndexMethod::kIvfflat, "halfvec_l2_ops", TypeId::kHalfvec},
    {IndexMethod::kIvfflat, "halfvec_ip_ops", TypeId::kHalfvec},
    {IndexMethod::kIvfflat, "halfvec_cosine_ops", TypeId::kHalfvec},
    {IndexMethod::kIvfflat, "bit_hamming_ops", TypeId::kBit},
});

// 0 for a default one.
constexpr Oid OidOfOperatorClass(IndexMethod method, std::string_view name) {
  for (Oid i = 0; i < kOperatorClasses.size(); ++i) {
    if (kOperatorClasses[i].method == method && kOperatorClasses[i].name == name) {
      return kFirstOperatorClassOid + i;
    }
  }
  return 0;
}

}  // namespace winnow::pg::catalog
