<?php

namespace Symfony\Component\DependencyInjection\Loader\Configurator;

use Doctrine\Bundle\DoctrineBundle\Registry;
use Doctrine\ORM\EntityManagerInterface;
use Doctrine\ORM\Mapping\DefaultNamingStrategy;
use Doctrine\ORM\Mapping\UnderscoreNamingStrategy;
use Doctrine\Persistence\ManagerRegistry;
use Symfony\Bridge\Doctrine\ArgumentResolver\EntityValueResolver;
use Symfony\Bridge\Doctrine\Form\DoctrineOrmTypeGuesser;
use Symfony\Bridge\Doctrine\Form\Type\EntityType;
use Symfony\Bridge\Doctrine\Security\User\EntityUserProvider;
use Symfony\Bridge\Doctrine\Validator\Constraints\UniqueEntityValidator;

return static function (ContainerConfigurator $container): void {
    $container->services()
        ->set('doctrine', Registry::class)
            ->public()
            ->args([param('doctrine.url'), param('doctrine.mappings'), service('doctrine.orm.naming_strategy')])
            ->tag('kernel.reset', ['method' => 'clear'])
        ->set('doctrine.orm.entity_manager', EntityManagerInterface::class)
            ->factory([service('doctrine'), 'getManager'])
        ->alias(ManagerRegistry::class, 'doctrine')
        ->alias(EntityManagerInterface::class, 'doctrine.orm.entity_manager')
        ->set('doctrine.orm.naming_strategy.default', DefaultNamingStrategy::class)
        ->set('doctrine.orm.naming_strategy.underscore_number_aware', UnderscoreNamingStrategy::class)
        ->set('doctrine.orm.entity_value_resolver', EntityValueResolver::class)
            ->args([service('doctrine')])
            ->tag('controller.argument_value_resolver', ['priority' => 110, 'name' => EntityValueResolver::class])
        ->set('doctrine.orm.security.user.provider', EntityUserProvider::class)
            ->abstract()
            ->args([service('doctrine')])
        ->set('doctrine.orm.validator.unique', UniqueEntityValidator::class)
            ->args([service('doctrine')])
            ->tag('validator.constraint_validator', ['alias' => 'doctrine.orm.validator.unique'])
        ->set('form.type.entity', EntityType::class)
            ->args([service('doctrine')])
            ->tag('form.type')
        ->set('form.type_guesser.doctrine', DoctrineOrmTypeGuesser::class)
            ->args([service('doctrine')])
            ->tag('form.type_guesser');
};
