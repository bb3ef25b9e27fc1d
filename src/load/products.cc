#include "load/products.h"

#include <array>
#include <cmath>
#include <cstring>
#include <numbers>

#include "load/resp_link.h"

namespace winnow::load {
namespace {

constexpr std::size_t kKeyDigits = 10;
constexpr std::size_t kTopics = 256;
constexpr std::size_t kSubtopics = 16;     // Of each.
constexpr std::size_t kDirections = 2048;  // The topics are the first.

constexpr std::string_view kDescription =
    "Cordless drill driver with a brushless motor, two speeds and a keyless metal chuck. It comes "
    "with two batteries, a fast charger, a belt clip and a case. A ring of lights shows the work.";

double Normal(Random& random) {
  return std::sqrt(-2 * std::log(1 - random.Uniform())) *
         std::cos(2 * std::numbers::pi * random.Uniform());
}

// Of unit length. A Hadamard transform spreads each axis over all the coordinates.
std::vector<float> DrawDirection(Random& random) {
  std::vector<float> values(kEmbeddingDimension);
  for (std::size_t axis = 0; axis < values.size(); ++axis) {
    values[axis] =
        static_cast<float>(Normal(random) * std::pow(static_cast<double>(axis) + 12, -0.7));
  }
  for (std::size_t half = 1; half < values.size(); half *= 2) {
    for (std::size_t i = 0; i < values.size(); ++i) {
      if ((i & half) != 0) continue;
      const float other = values[i + half];
      values[i + half] = values[i] - other;
      values[i] += other;
    }
  }
  float squares = 0;
  for (const float value : values) squares += value * value;
  for (float& value : values) value /= std::sqrt(squares);
  return values;
}

}  // namespace

Products::Products(std::string_view prefix, std::uint64_t seed) : prefix_(prefix), random_(seed) {
  Random model(1);  // The same for every run, as one embedding model would be.
  const std::vector<float> mean = DrawDirection(model);
  for (std::size_t direction = 0; direction < kDirections; ++direction) {
    std::vector<float> values = DrawDirection(model);
    for (std::size_t i = 0; i < values.size() && direction < kTopics; ++i)
      values[i] = 0.55F * values[i] + 0.4F * mean[i];
    directions_.insert(directions_.end(), values.begin(), values.end());
  }

  request_ = "*24\r\n$4\r\nHSET\r\n";
  AppendBulk(KeyOf(0), request_);
  key_ = {request_.size() - 2, kKeyDigits};
  AddField("sku", "IT-", 7);
  for (const std::string_view tag : {"category", "brand", "color", "seller"}) AddField(tag, tag, 3);
  for (const std::string_view number : {"price", "stock", "rating", "grams"})
    AddField(number, "1", 5);
  AddField("description", kDescription, 0);
  AddField("embedding", std::string(kEmbeddingDimension * sizeof(float), '\0'), 0);
  embedding_ = request_.size() - 2 - kEmbeddingDimension * sizeof(float);
}

std::string Products::KeyOf(std::uint64_t number) const {
  return fmt::format("{}{:0{}}", prefix_, number, kKeyDigits);
}

void Products::AddField(std::string_view name, std::string_view start, std::size_t digits) {
  AppendBulk(name, request_);
  AppendBulk(std::string(start).append(digits, '0'), request_);
  if (digits != 0) drawn_.push_back({request_.size() - 2, digits});
}

void Products::SetDigits(Digits place, std::uint64_t number) {
  for (std::size_t i = 1; i <= place.count; ++i, number /= 10)
    request_[place.end - i] = static_cast<char>('0' + number % 10);
}

void Products::DrawEmbedding() {
  const auto direction = [&](std::uint64_t number) {
    return &directions_[(kTopics + number % (kDirections - kTopics)) * kEmbeddingDimension];
  };
  const auto weight = [&] { return static_cast<float>(random_.Uniform() * 1.2 - 0.6); };
  const std::uint64_t topic = random_.Below(kTopics);
  const float* broad = &directions_[topic * kEmbeddingDimension];
  const float* narrow = direction(Random(topic * kSubtopics + random_.Below(kSubtopics)).Next());
  const float* first = direction(random_.Next());
  const float* second = direction(random_.Next());
  const float first_weight = weight();
  const float second_weight = weight();
  std::array<float, kEmbeddingDimension> values;  // All are set.
  for (std::size_t i = 0; i < values.size(); ++i) {
    values[i] = broad[i] + 0.5F * narrow[i] + first_weight * first[i] + second_weight * second[i];
  }
  std::memcpy(&request_[embedding_], values.data(), sizeof values);
}

std::string_view Products::Write(std::uint64_t number) {
  SetDigits(key_, number);
  for (const Digits place : drawn_) SetDigits(place, random_.Next());
  DrawEmbedding();
  return request_;
}

}  // namespace winnow::load
