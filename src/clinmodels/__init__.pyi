from .data.reading import example as example
from .data.reading import read as read
from .missing.missingness import missingness as missingness
from .missing.imputation import impute as impute
from .missing.imputers import Chained as Chained
from .missing.imputers import MultivariateNormal as MultivariateNormal
from .reference.centiles import centiles as centiles
from .reference.published import read_reference as read_reference
from .missing.pooling import pool as pool
from .growth.latent_growth import latent_growth as latent_growth
from .studies.missingness import simulate_missingness as simulate_missingness
from .errors import DataError as DataError
from .errors import Error as Error
from .errors import FitError as FitError
from .errors import FormulaError as FormulaError
from .errors import OptionError as OptionError
from .errors import OutputError as OutputError
from .errors import SeparationError as SeparationError
from .resampling.schemes import Bootstrap as Bootstrap
from .risk.regression import logistic as logistic
from .risk.selection import Backward as Backward
from .risk.selection import Forward as Forward
from .studies.multicentre import simulate_multicentre as simulate_multicentre
from .validation.validating import validate as validate

__version__: str
