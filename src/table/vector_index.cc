#include "table/vector_index.h"

#include <algorithm>

#include "vector/distance.h"

namespace winnow {
namespace {

Result<void> CheckRange(std::string_view name, std::size_t value, std::size_t least,
                        std::size_t most) {
  if (value >= least && value <= most) return {};
  return Fail(ErrorCode::kInvalidInput, "{} is {}, and must be from {} to {}", name, value, least,
              most);
}

template <class T>
Result<void> CheckSame(std::string_view name, const T& existing, const T& wanted) {
  if (existing == wanted) return {};
  return Fail(ErrorCode::kInvalidInput, "its {} is {}, not {}", name, existing, wanted);
}

}  // namespace

Result<void> CheckVectorIndex(const VectorIndex& index) {
  if (index.metric > Metric::kCosine || index.quantization > Quantization::kNone) {
    return Fail(ErrorCode::kInvalidInput, "the metric or the quantization is unknown");
  }
  WINNOW_TRY(CheckDimension(index.dimension));
  WINNOW_TRY(CheckRange("m", index.m, kMMin, kMMax));
  return CheckRange("ef_construction", index.ef_construction, 1, kEfConstructionMax);
}

Result<VectorIndex> ResolveVectorIndex(const std::optional<VectorIndex>& existing,
                                       std::size_t dimension, const IndexOptions& options) {
  WINNOW_TRY(CheckDimension(dimension));
  const VectorIndex base = existing.value_or(VectorIndex{});
  const VectorIndex wanted{
      .dimension = static_cast<std::uint32_t>(dimension),
      .metric = options.metric.value_or(base.metric),
      .quantization = options.quantization.value_or(base.quantization),
      .m = options.m.value_or(base.m),
      .ef_construction = options.ef_construction.value_or(base.ef_construction)};
  WINNOW_TRY(CheckVectorIndex(wanted));
  if (existing) {
    WINNOW_TRY(CheckSame("dimension", base.dimension, wanted.dimension));
    WINNOW_TRY(CheckSame("metric", NameOf(base.metric), NameOf(wanted.metric)));
    WINNOW_TRY(CheckSame("quantization", NameOf(base.quantization), NameOf(wanted.quantization)));
    WINNOW_TRY(CheckSame("m", base.m, wanted.m));
    WINNOW_TRY(CheckSame("ef_construction", base.ef_construction, wanted.ef_construction));
  }
  return wanted;
}

std::string_view NameOf(Metric metric) {
  switch (metric) {
    case Metric::kL2:
      return "l2";
    case Metric::kInnerProduct:
      return "ip";
    case Metric::kCosine:
      return "cosine";
  }
  return "unknown";
}

std::string_view NameOf(Quantization quantization) {
  switch (quantization) {
    case Quantization::kAuto:
      return "auto";
    case Quantization::k1Bit:
      return "1bit";
    case Quantization::k4Bit:
      return "4bit";
    case Quantization::k8Bit:
      return "8bit";
    case Quantization::kNone:
      return "none";
  }
  return "unknown";
}

}  // namespace winnow
