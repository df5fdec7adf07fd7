"""The two hottest kernels, in cache, beside a loop of nothing but multiply-adds."""

import subprocess

from common import embedded, print_table


def main() -> None:
    names = ["The processor's peak", "The search", "The search, counted as a direct sum", "Block matching"]
    rates = [float(rate) for rate in subprocess.check_output([embedded("time_kernels")]).split()]
    print_table(
        ["Kernel", "G multiply-adds a second", "Of the peak"],
        [
            [name, f"{rate:.0f}", f"{100 * rate / rates[0]:.0f} %"]
            for name, rate in zip(names, rates, strict=True)
        ],
    )


if __name__ == "__main__":
    main()
