from gaitloop.bus.predictor_link import PredictorLink
from gaitloop.errors import InputError
from gaitloop.messages.learning import ModelReady, StrideLabel
from gaitloop.messages.leg import LegInfo, SensorFrame, SpeedEstimate
from gaitloop.settings import Settings
from gaitloop.speed.estimator import SpeedEstimator

from .loader import Loaded, ModelLoader


class Predictor:
    def __init__(self, link: PredictorLink) -> None:
        self._link = link
        self._loader = ModelLoader(link.settings)
        self._info: LegInfo | None = None
        self._estimator: SpeedEstimator | None = None
        self._version = 0

    def follow(self, info: LegInfo) -> None:
        if self._info is None or _walk(self._info) != _walk(info):
            self._info, self._estimator = info, None
            self._link.report("waiting", "for the wearer's model")
            self._loader.follow(info.wearer.id)

    def look_for_a_model(self) -> None:
        self._loader.wake()

    def take_new_model(self) -> None:
        loaded = self._loader.take()
        if loaded and self._info and loaded.wearer_id == self._info.wearer.id:
            try:
                self._use(loaded, self._info)
            except InputError as error:
                self._link.refuse(str(error))
                if self._estimator is None:
                    self._link.report("failing", str(error))

    def estimate(self, frame: SensorFrame) -> None:
        if self._estimator is None or self._info is None or _walk(self._info) != _walk(frame):
            return
        if estimate := self._estimator.step(frame.time_s, frame.sample):
            self._link.send(
                SpeedEstimate(
                    tick=frame.tick,
                    time_s=frame.time_s,
                    speed_mps=estimate.speed_mps,
                    speed_sd_mps=estimate.speed_sd_mps,
                    raw_speed_mps=estimate.raw_speed_mps,
                    model_version=self._version,
                )
            )

    def observe(self, label: StrideLabel) -> None:
        if self._estimator and label.fuse and label.wearer_id == self._link.wearer_id:
            self._estimator.observe(label.start_s, label.end_s, label.speed_mps, label.speed_sd_mps)

    def _use(self, loaded: Loaded, info: LegInfo) -> None:
        if isinstance(loaded.model, InputError):
            raise loaded.model
        loaded.model.check_channels(info.channels, info.source)
        if self._estimator and self._estimator.model.channels == loaded.model.channels:
            self._estimator.swap(loaded.model)
        else:
            self._estimator = SpeedEstimator(loaded.model)
        self._version = loaded.version
        self._link.report("ok")


def _walk(message: LegInfo | SensorFrame) -> tuple[str, str]:
    return message.boot_id, message.wearer_id


def serve(settings: Settings) -> None:
    with PredictorLink(settings) as link:
        link.report("waiting", "for the sensor")
        predictor = Predictor(link)
        for message in link.listen(ModelReady, StrideLabel):
            match message:
                case SensorFrame():
                    predictor.estimate(message)
                case LegInfo():
                    predictor.follow(message)
                case StrideLabel():
                    predictor.observe(message)
                case ModelReady():
                    predictor.look_for_a_model()
            predictor.take_new_model()
