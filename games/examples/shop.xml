<!-- A shop whose wares come from a spreadsheet, in three languages. -->
<game title="Shop" background="#0d1020">
  <include library="pause"/>
  <language name="en" label="English"/>
  <language name="de" label="Deutsch" file="parts/shop.de.po"/>
  <language name="ru" label="Русский" file="parts/shop.ru.po"/>

  <var name="wares" file="parts/wares.csv" key="id" translate="name about"/>
  <var name="gold" value="33"/>
  <var name="remark" type="markup" value="Come in, come in. Mind the cat."/>

  <template name="ware" extends="setting">
    <var name="kind" type="text"/>
    <rect height="72"/>
    <entity><rect width="40" height="44"/>
      <shape path="M-5-20h10v12a16 16 0 1 1-10 0z" fill="{game.wares[parent.kind].color}" stroke="#ffffff90" stroke_width="2"/>
    </entity>
    <entity extends="column"><rect grow="1"/><layout gap="2"/>
      <entity extends="label"><text value="{game.wares[parent.parent.kind].name}" weight="bold" align="left"/></entity>
      <entity extends="caption"><text value="{game.wares[parent.parent.kind].about}" align="left"/></entity>
    </entity>
    <entity extends="label">
      <text value="{plural(game.wares[parent.kind].price, '{n} coin', '{n} coins')}" fill="#ffc857"/>
    </entity>
    <on event="click">
      <let name="ware" to="game.wares[self.kind]"/>
      <if that="game.gold ge ware.price">
        <add name="game.gold" by="-ware.price"/>
        <call routine="say" line="[b]{ware.name}[/b]! A fine choice."/>
        <else><call routine="say" line="That is more than you have."/></else>
      </if>
    </on>
  </template>

  <routine name="say">
    <var name="line" type="markup"/>
    <set name="game.remark" to="line"/>
  </routine>

  <scene name="shop">
    <entity extends="menu">
      <rect width="560"/>
      <entity extends="heading"><text value="The Crooked Kettle"/></entity>
      <entity name="keeper" extends="label"><rect padding="0 8"/><text value="{game.remark}" italic="true"/></entity>
      <repeat count="{len(game.wares)}" as="i"><entity extends="ware"><var name="kind" value="{keys(game.wares)[i]}"/></entity></repeat>
      <entity name="purse" extends="label">
        <rect padding="0 8"/><text value="{plural(game.gold, 'You have {n} coin.', 'You have {n} coins.')}"/>
      </entity>
      <entity extends="language_picker"/>
    </entity>
  </scene>

  <test name="a remark that was made in English turns German">
    <click text="Red tonic"/><wait seconds="0.1"/>
    <click text="Language"/><wait seconds="0.1"/>
    <expect that="text(translated(keeper.text.value)) == 'Roter Trank! Eine gute Wahl.'"/>
    <click text="Sprache"/><wait seconds="0.1"/>
    <expect that="translated(purse.text.value) == 'У вас 21 монета.'"/>
  </test>
</game>
