#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

namespace winnow {

// SplitMix64. Stored rotations are rebuilt from a seed, so Next() must never change; the standard
// library's distributions would differ between its versions.
class Random {
 public:
  explicit Random(std::uint64_t seed) : state_(seed) {}

  std::uint64_t Next() {
    state_ += 0x9e3779b97f4a7c15;
    std::uint64_t mixed = (state_ ^ (state_ >> 30)) * 0xbf58476d1ce4e5b9;
    mixed = (mixed ^ (mixed >> 27)) * 0x94d049bb133111eb;
    return mixed ^ (mixed >> 31);
  }

  std::uint64_t Below(std::uint64_t bound) { return Next() % bound; }

  // In [0, 1).
  double Uniform() { return static_cast<double>(Next() >> 11) * 0x1p-53; }

  template <class T>
  void Shuffle(std::span<T> values) {
    for (std::size_t left = values.size(); left > 1; --left) {
      std::swap(values[left - 1], values[Below(left)]);
    }
  }

  // Up to `wanted` distinct numbers below `population`, ascending: one from each of that many equal
  // stretches, so that sorted and periodic inputs are both sampled fairly.
  std::vector<std::uint32_t> SampleEvenly(std::size_t population, std::size_t wanted) {
    std::vector<std::uint32_t> sample(wanted < population ? wanted : population);
    for (std::size_t i = 0; i < sample.size(); ++i) {
      const std::size_t begin = i * population / sample.size();
      const std::size_t end = (i + 1) * population / sample.size();
      sample[i] = static_cast<std::uint32_t>(begin + Below(end - begin));
    }
    return sample;
  }

 private:
  std::uint64_t state_;
};

}  // namespace winnow
