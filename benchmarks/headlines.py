"""Writes the README's table from those of the manual. It measures nothing."""

from pages import rows, write

README = "../README.md"


def table() -> list[str]:
    peers = {(row["Problem"], row["Error"]): row for row in rows("peers")}
    lines = [("Task", "heatspec", "Peer"), ("---",) * 3]
    for problem, error in (
        ("Pulse on skin", "1e-6"),
        ("Pulse on skin", "1e-3"),
        ("Perfusion that responds", "1e-6"),
        ("Gaussian spot on the retina", "1e-3"),
    ):
        row = peers[problem, error]
        lines.append(
            (f"{problem}: its probes to {error}", row["Probes alone"], f"{row['Its time']}, tuned {row['Peer']}")
        )
    fipy, ours = rows("scan", "exposures.md")[:2]
    lines.append(("A line scan on skin: its probes to 1e-2", ours["Time"], f"{fipy['Time']}, FiPy in three dimensions"))
    wide = rows("light")[0]
    peer = f"{wide['Monte Carlo to 1e-3']}, Monte Carlo in C"
    lines.append(("Scattered light in skin, to 1e-3", wide["heatspec"], peer))
    stock, tuned = rows("stock")[:2]
    ours = f"{tuned['Time']}, by least squares on top of a closed form"
    lines.append(("The pulse by a network, to 1e-2", ours, f"{stock['Time']}, stock DeepXDE by gradient descent"))
    solves = {row["method"]: row["solves"] for row in rows("uncertainty", "decisions.md")}  # each method's last row
    plain, sobol = solves["Saltelli, plain Monte Carlo"], solves["Saltelli, Sobol points"]
    task = "A threshold's 95 % interval and Sobol indices, with eight uncertain values"
    lines.append((task, f"{solves['heatspec']} solves", f"{plain} by plain Monte Carlo, {sobol} with Sobol points"))
    return [f"| {' | '.join(line)} |" for line in lines]


def update() -> None:
    write("headlines", "\n".join(table()), README)


if __name__ == "__main__":
    update()
