// The benchmark's loop nests in C with OpenMP. Usage: baselines <name> [size]
// With RESULT set it writes its result's bytes to that file, so that the benchmark can compare them with Node's.
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define NEW(type, count) ((type *)calloc((count), sizeof(type)))

static void finish(const void *result, size_t bytes) {
  const char *path = getenv("RESULT");
  FILE *file = path ? fopen(path, "wb") : NULL;
  if (file) {
    fwrite(result, 1, bytes, file);
    fclose(file);
  }
}

static void matmul(int n) {
  double *restrict a = NEW(double, n * n), *restrict b = NEW(double, n * n), *restrict c = NEW(double, n * n);
  for (int i = 0; i < n; i++) {
    for (int j = 0; j < n; j++) {
      a[i * n + j] = ((i * 31 + j * 17) % 101) / 7.0 + 0.5;
      b[i * n + j] = ((i * 13 + j * 29) % 97) / 3.0 + 0.25;
    }
  }
#pragma omp parallel for
  for (int i = 0; i < n; i++) {
    for (int j = 0; j < n; j++) {
      double sum = 0;
      for (int k = 0; k < n; k++) sum += a[i * n + k] * b[k * n + j];
      c[i * n + j] = sum;
    }
  }
  finish(c, sizeof(double) * n * n);
}

static int escape_time(double cx, double cy) {
  double x = 0, y = 0;
  int steps = 0;
  while (steps < 1500 && x * x + y * y <= 4) {
    double next = x * x - y * y + cx;
    y = 2 * x * y + cy;
    x = next;
    steps++;
  }
  return steps;
}

static void mandelbrot(void) {
  const int size = 2000;
  uint16_t *image = NEW(uint16_t, size * size);
#pragma omp parallel for schedule(dynamic)
  for (int row = 0; row < size; row++) {
    for (int column = 0; column < size; column++) {
      image[row * size + column] = escape_time(((double)column / size) * 3 - 2, ((double)row / size) * 2.4 - 0.6);
    }
  }
  finish(image, sizeof(uint16_t) * size * size);
}

static void nbody(void) {
  enum { count = 2000, steps = 200 };
  static double x[count], y[count], z[count], vx[count], vy[count], vz[count];
  for (int i = 0; i < count; i++) {
    x[i] = sin(1.1 * (i + 1));
    y[i] = sin(2.3 * (i + 1));
    z[i] = sin(3.7 * (i + 1));
  }
  for (int step = 0; step < steps; step++) {
#pragma omp parallel for
    for (int i = 0; i < count; i++) {
      double ax = 0, ay = 0, az = 0;
      for (int j = 0; j < count; j++) {
        double dx = x[j] - x[i], dy = y[j] - y[i], dz = z[j] - z[i];
        double squared = dx * dx + dy * dy + dz * dz + 0.01;
        double pull = 1 / (squared * sqrt(squared));
        ax += dx * pull;
        ay += dy * pull;
        az += dz * pull;
      }
      vx[i] += ax * 1e-4;
      vy[i] += ay * 1e-4;
      vz[i] += az * 1e-4;
    }
    for (int i = 0; i < count; i++) {
      x[i] += vx[i] * 1e-4;
      y[i] += vy[i] * 1e-4;
      z[i] += vz[i] * 1e-4;
    }
  }
  finish(x, sizeof x);
}

static void stencil(int steps) {
  enum { size = 600, RADIUS = 4 };
  const double weights[] = {-205.0 / 72, 8.0 / 5, -1.0 / 5, 8.0 / 315, -1.0 / 560};
  double *now = NEW(double, size * size), *before = NEW(double, size * size);
  for (int k = 0; k < size * size; k++) now[k] = before[k] = ((k * 37) % 101) / 101.0;
  for (int step = 0; step < steps; step++) {
#pragma omp parallel for
    for (int y = RADIUS; y < size - RADIUS; y++) {
      for (int x = RADIUS; x < size - RADIUS; x++) {
        int at = y * size + x;
        double curvature = 2 * weights[0] * now[at];
        for (int r = 1; r <= RADIUS; r++) {
          curvature += weights[r] * (now[at - r] + now[at + r] + now[at - r * size] + now[at + r * size]);
        }
        before[at] = 2 * now[at] - before[at] + 0.1 * curvature;
      }
    }
    double *newest = before;
    before = now;
    now = newest;
  }
  finish(now, sizeof(double) * size * size);
}

static int clamp(int value, int high) { return value < 0 ? 0 : value > high ? high : value; }

static void blur(void) {
  enum { width = 3000, height = 2000, RADIUS = 8, SPAN = 2 * RADIUS + 1 };
  uint8_t *image = NEW(uint8_t, width * height), *blurred = NEW(uint8_t, width * height);
  for (int k = 0; k < width * height; k++) image[k] = (((k % width) * 3) ^ (k / width)) & 255;
  double weights[SPAN * SPAN], total = 0;
  for (int dy = -RADIUS; dy <= RADIUS; dy++) {
    for (int dx = -RADIUS; dx <= RADIUS; dx++) {
      total += weights[(dy + RADIUS) * SPAN + dx + RADIUS] = 1.0 / (20 + dx * dx + dy * dy);
    }
  }
#pragma omp parallel for
  for (int y = 0; y < height; y++) {
    for (int x = 0; x < width; x++) {
      double sum = 0;
      for (int dy = -RADIUS; dy <= RADIUS; dy++) {
        int row = clamp(y + dy, height - 1) * width;
        for (int dx = -RADIUS; dx <= RADIUS; dx++) {
          sum += image[row + clamp(x + dx, width - 1)] * weights[(dy + RADIUS) * SPAN + dx + RADIUS];
        }
      }
      blurred[y * width + x] = clamp(lrint(sum / total), 255);
    }
  }
  finish(blurred, width * height);
}

static void distances(void) {
  enum { count = 3000, dimensions = 256 };
  double *points = NEW(double, count * dimensions);
  float *result = NEW(float, count * count);
  for (int i = 0; i < count; i++) {
    for (int k = 0; k < dimensions; k++) points[i * dimensions + k] = ((i * 131 + k * k * 17) % 1009) / 1009.0;
  }
#pragma omp parallel for
  for (int i = 0; i < count; i++) {
    for (int j = 0; j < count; j++) {
      double sum = 0;
      for (int k = 0; k < dimensions; k++) {
        double gap = points[i * dimensions + k] - points[j * dimensions + k];
        sum += gap * gap;
      }
      result[i * count + j] = sqrt(sum);
    }
  }
  finish(result, sizeof(float) * count * count);
}

static void sparse(int rounds) {
  enum { rows = 10000, vectors = 32 };
  int *starts = NEW(int, rows + 1);
  for (int row = 0; row < rows; row++) starts[row + 1] = starts[row] + 10 + ((row * 37) % 101);
  int *columns = NEW(int, starts[rows]);
  double *values = NEW(double, starts[rows]), *block = NEW(double, rows * vectors);
  for (int k = 0; k < starts[rows]; k++) {
    columns[k] = (k * 1237) % rows;
    values[k] = (1 + (k % 7)) / 240.0;
  }
  for (int k = 0; k < rows * vectors; k++) block[k] = (k % 97) / 97.0;
  for (int round = 0; round < rounds; round++) {
    double *product = NEW(double, rows * vectors);
#pragma omp parallel for
    for (int row = 0; row < rows; row++) {
      for (int k = starts[row]; k < starts[row + 1]; k++) {
        double value = values[k];
        int column = columns[k];
        for (int v = 0; v < vectors; v++) product[row * vectors + v] += value * block[column * vectors + v];
      }
    }
    free(block);
    block = product;
  }
  finish(block, sizeof(double) * rows * vectors);
}

static double larger(double a, double b) { return a > b ? a : b; }

static double american_put(double spot, double strike, double years, double volatility) {
  enum { STEPS = 500 };
  double dt = years / STEPS, up = 1 + volatility * sqrt(dt), growth = 1 + 0.04 * dt;
  double chance = (growth - 1 / up) / (up - 1 / up), high = chance / growth, low = (1 - chance) / growth;
  double prices[STEPS + 1], worth[STEPS + 1], price = spot;
  for (int step = 0; step < STEPS; step++) price /= up;
  for (int node = 0; node <= STEPS; node++) {
    prices[node] = price;
    worth[node] = larger(strike - price, 0);
    price *= up * up;
  }
  for (int step = STEPS - 1; step >= 0; step--) {
    for (int node = 0; node <= step; node++) {
      prices[node] *= up;
      worth[node] = larger(high * worth[node + 1] + low * worth[node], strike - prices[node]);
    }
  }
  return worth[0];
}

static void options(int count) {
  double *premiums = NEW(double, count);
#pragma omp parallel for
  for (int k = 0; k < count; k++) {
    premiums[k] = american_put(80 + k % 41, 90 + k % 23, 0.25 + (k % 8) / 4.0, 0.15 + (k % 11) / 40.0);
  }
  finish(premiums, sizeof(double) * count);
}

int main(int count, char **arguments) {
  const char *name = count > 1 ? arguments[1] : "";
  int size = count > 2 ? atoi(arguments[2]) : 0;
  if (!strcmp(name, "matmul") && size) matmul(size);
  else if (!strcmp(name, "mandelbrot")) mandelbrot();
  else if (!strcmp(name, "nbody")) nbody();
  else if (!strcmp(name, "stencil") && size) stencil(size);
  else if (!strcmp(name, "blur")) blur();
  else if (!strcmp(name, "distances")) distances();
  else if (!strcmp(name, "sparse") && size) sparse(size);
  else if (!strcmp(name, "options") && size) options(size);
  else return fprintf(stderr, "Usage: baselines <name> [size]\n"), 2;
  return 0;
}
