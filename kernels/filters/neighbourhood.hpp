#pragma once

// The filters that read a window around each pixel.
#include "kernels/filters/workspace.hpp"

namespace gridkiln::filters {

Image box_blur(Workspace& workspace, Image image, int radius, Border border);
Image gaussian_blur(Workspace& workspace, Image image, double sigma, Border border);

int gaussian_radius(double sigma);
/// From -radius to radius.
std::vector<float> gaussian_weights(double sigma);

/// v + amount * (v - the Gaussian blur), on straight colour.
Image unsharp(Workspace& workspace, Image image, double sigma, float amount, Border border);

enum class SobelOutput : std::uint8_t { magnitude, x, y };

Image sobel(Workspace& workspace, Image image, SobelOutput output, Border border);
Image laplacian(Workspace& workspace, Image image, Border border);

/// `kernel` is a list of rows, with odd sides. A weight of 0 reads nothing, so it passes on no NaN.
Image convolve(Workspace& workspace, Image image, const std::vector<std::vector<float>>& kernel,
               Border border);

/// The middle value of the square, in the order of `order_key`.
Image median(Workspace& workspace, Image image, int radius, Border border);

int bilateral_radius(double sigma);

/// The mean over a disk of that radius, weighed by distance and by the difference in all colours.
Image bilateral(Workspace& workspace, Image image, double sigma, double sigma_range, Border border);

enum class Morphology : std::uint8_t { erode, dilate, open, close, top_hat };

/// A disk has the pixels with dx^2 + dy^2 <= radius^2.
enum class Footprint : std::uint8_t { square, disk };

/// Minima and maxima are in the order of `order_key`.
Image morphology(Workspace& workspace, Image image, Morphology operation, int radius, Footprint footprint,
                 Border border);

}  // namespace gridkiln::filters
