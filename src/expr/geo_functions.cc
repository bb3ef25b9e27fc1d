// Distances on the Earth.
#include <algorithm>
#include <cmath>
#include <numbers>

#include "base/ascii.h"
#include "expr/binding.h"
#include "expr/format.h"
#include "expr/kernel.h"

namespace winnow::build {
namespace {

struct Unit {
  std::string_view name;
  double size;
};

constexpr double kEarthRadiusMetres = 6'371'000;
constexpr double kDegree = std::numbers::pi / 180;

// The first of each is the default.
constexpr std::array kAngles =
    std::to_array<Unit>({{"rad", 1}, {"radians", 1}, {"deg", kDegree}, {"degrees", kDegree}});
constexpr std::array kLengths = std::to_array<Unit>({
    {"m", 1},
    {"meters", 1},
    {"km", 1000},
    {"kilometers", 1000},
    {"cm", 0.01},
    {"centimeters", 0.01},
    {"mm", 0.001},
    {"millimeters", 0.001},
    {"mi", 1609.344},
    {"miles", 1609.344},
    {"yd", 0.9144},
    {"yards", 0.9144},
    {"ft", 0.3048},
    {"feet", 0.3048},
    {"in", 0.0254},
    {"inch", 0.0254},
    {"nm", 1852},
    {"nmi", 1852},
    {"nauticalmiles", 1852},
});

// Puts a unit's size in the place of its name.
Result<void> ResolveUnit(std::span<const Unit> units, std::size_t place, Expression& call) {
  if (call.arguments.size() == place) {
    call.arguments.push_back(Expression::Constant(Value::Double(units[0].size)));
    return {};
  }
  WINNOW_ASSIGN(const Value name, ConstantValue(call.arguments[place]));
  const auto unit = std::ranges::find_if(
      units, [&](const Unit& known) { return SameWord(known.name, name.bytes()); });
  if (unit == units.end()) {
    return Fail(ErrorCode::kInvalidInput, "unknown unit {}", QuotedExcerpt(name.bytes()));
  }
  call.arguments[place] = Expression::Constant(Value::Double(unit->size));
  return {};
}

Result<Expression> BindDistance(Expression call) {
  WINNOW_TRY(ResolveUnit(kAngles, 4, call));
  WINNOW_TRY(ResolveUnit(kLengths, 5, call));
  return call;
}

// By the haversine formula.
std::unique_ptr<Kernel> MakeDistance(const Expression& /*call*/) {
  return RowKernel([](Operands in, std::size_t row, Batch& out) {
    const auto angle = [&](std::size_t i) { return in[i].real(row) * in[4].real(row); };
    const double north = std::sin(angle(2) / 2 - angle(0) / 2);
    const double east = std::sin(angle(3) / 2 - angle(1) / 2);
    const double haversine = north * north + std::cos(angle(0)) * std::cos(angle(2)) * east * east;
    const double arc = 2 * std::asin(std::sqrt(std::clamp(haversine, 0.0, 1.0)));
    out.reals[row] = arc * kEarthRadiusMetres / in[5].real(row);
  });
}

using enum Parameter;

constexpr std::array kGeoFunctions = std::to_array<Function>({
    {"geodist",
     4,
     6,
     {kDouble, kSame, kSame, kSame, kText},
     Type::kDouble,
     BindDistance,
     MakeDistance},
});

}  // namespace

std::span<const Function> GeoFunctions() { return kGeoFunctions; }

}  // namespace winnow::build
