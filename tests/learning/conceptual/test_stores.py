import numpy as np
import pytest

from stormfit.learning.conceptual import catchment as water
from stormfit.learning.conceptual import stores
from stormfit.learning.records.filters import recurrence
from stormfit.learning.records.layout import choose_layout
from stormfit.learning.records.record import read_record
from tests.learning.made_up import DAY, catchment, dataset, edited, runoff, showers, spec, stamps

PRIORS = {name: mean for name, (mean, _) in stores.PRIORS.items()}


def record_of(data, **fields):
    return read_record(data, choose_layout(data, spec(**fields)))


def weather(rain, temperature, step_days=1):
    return water.Weather(rain, temperature, 5, [np.zeros(len(rain))] * 2, step_days)


def unexplained(simulated, observed):
    return np.mean((simulated - observed) ** 2) / observed.var()


def test_recurrence_by_hand():
    assert recurrence(np.array([0.5, 0.1, 1]), np.array([1.0, 2, 3]), 4) == pytest.approx([3, 2.3, 5.3])


def test_snow_keeps_the_water_and_gives_it_back_in_the_thaw():
    rain = np.r_[np.ones(50), np.zeros(50)]
    snow = water.snow(weather(rain, np.r_[np.full(60, -25.0), np.full(40, 15.0)]), PRIORS)
    assert snow["pack"][59] == pytest.approx(50, rel=0.02)
    assert snow["pack"][-1] == pytest.approx(0)
    assert (snow["rain"] + snow["melt"]).sum() == pytest.approx(50)


@pytest.mark.parametrize("step_days", [1, 1 / 288])
def test_the_bucket_keeps_a_water_balance(step_days):
    rain, sealed = showers(400), PRIORS | {"evaporation": -50, "drainage": -50}
    wetness, share, _ = water.soil("bucket", rain, weather(rain, np.zeros(400), step_days), sealed)
    assert rain @ (1 - share) == pytest.approx((wetness[-1] - 0.7) * np.exp(PRIORS["capacity"]))


@pytest.mark.parametrize(("lead", "delay"), [(1, -2), (1, 2), (3, 2)])
def test_the_outlook_is_the_flow_that_follows_if_the_rain_stops(lead, delay):
    data = catchment(300)
    record = record_of(data, mode="forecast", lead_steps=lead)
    weights = stores.fit(record, np.arange(300), "none", ())
    weights["parameters"][list(stores.PRIORS).index("delay")] = delay
    issue = int(record.columns["rain"][:250].argmax())
    stopped = record_of(edited(data, "rain", slice(issue + 1, None), 0), mode="forecast", lead_steps=lead)
    foreseen = stores.simulate(record, weights, "none", ()).outlook[issue + lead]
    assert foreseen == pytest.approx(stores.simulate(stopped, weights, "none", ()).flow[issue + lead])


def test_a_made_up_snowy_basin_is_simulated_in_years_not_fitted_to():
    random, days = np.random.default_rng(0), np.arange(1460)
    rain, temperature = showers(1460), 3 - 12 * np.cos(days * 2 * np.pi / 365) + random.normal(0, 3, 1460)
    pack, released = 0.0, []
    for depth, degrees in zip(rain, temperature, strict=True):
        melt = min(pack, 0.4 * max(degrees, 0))
        pack += depth * (degrees < 0) - melt
        released.append(melt + depth * (degrees >= 0))
    record = record_of(dataset(stamps(1460, DAY), flow=runoff(released), rain=rain, temp=temperature), inputs=["temp"])
    simulated = stores.simulate(record, stores.fit(record, days[:1000], "index", ()), "index", ())
    assert unexplained(simulated.flow[1000:], record.flow[1000:]) < 0.15


@pytest.mark.parametrize("soil", ["bucket", "index"])
def test_storms_three_times_those_fitted_to_are_not_blown_up(soil):
    rain = showers(2500, 3) * (np.arange(2500) // 150 % 3 == 0) * np.where(np.arange(2500) < 2000, 1, 3)
    record = record_of(dataset(stamps(2500, 900), flow=runoff(rain), rain=rain))
    simulated = stores.simulate(record, stores.fit(record, np.arange(1900), soil, ()), soil, ())
    assert unexplained(simulated.flow[2000:], record.flow[2000:]) < 0.3
